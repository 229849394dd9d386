"""The page's small components, each on a page of its own."""

import asyncio
import re
import threading
import time
from concurrent.futures import Future
from itertools import product

import panel as pn
import param
import pytest
from panel.io.state import set_curdoc
from playwright.sync_api import expect

from explorer.ui.parts.component import Component, script
from explorer.ui.parts.controls import Control, button
from explorer.ui.parts.pulse import Pulse
from explorer.ui.parts.stack import Stack
from explorer.ui.parts.text import Text
from explorer.ui.server import start_server
from tests.browser.driver import Tab, eventually

pytestmark = pytest.mark.filterwarnings("ignore:reference already known")  # as `start_server` does


class StatusBar(Component):
    page_style = param.String("")
    _esm = script("status")


@pytest.fixture
def visit(context):
    """Open a tab on a server that shows the given page."""
    started, pages = Future(), []

    def serve():
        asyncio.set_event_loop(asyncio.new_event_loop())
        started.set_result(running := start_server(lambda: pages[0], 0))
        running.loop.start()
        running.loop.close(all_fds=True)

    def visit(page):
        pages.append(page)
        visit.loop = started.result(60).loop
        return Tab(context, started.result(60).link, wait=False)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield visit
    started.result(60).stop()
    thread.join()


def test_a_button_sees_what_was_typed_or_picked_just_before(visit):
    fields = [Control("text", "Name"), Control("number", "Size"), Control("color", "Colour", value="#102030")]
    seen = []
    tab = visit(Stack(*fields, button("Go", lambda: seen.append([field.value for field in fields]))))
    expect(tab.field("Colour")).to_have_value("#102030")
    for label, text in (("Name", "B cell"), ("Size", "12")):
        tab.field(label).press_sequentially(text)
        tab.press("Go", wait=False)
    tab.field("Colour").fill("#aabbcc")
    tab.press("Go", wait=False)
    eventually(lambda: len(seen) == 3)
    assert seen == [["B cell", None, "#102030"], ["B cell", 12, "#102030"], ["B cell", 12, "#aabbcc"]]


def test_a_new_address_adds_nothing_to_the_history(visit):
    bar = StatusBar()
    tab = visit(Stack(bar, button("Go", lambda: bar.draw(address="?work=abc"))))
    entries = tab.page.evaluate("history.length")
    tab.press("Go", wait=False).page.wait_for_url("**/?work=abc")
    assert tab.page.evaluate("history.length") == entries


def test_a_stack_hides_and_takes_new_items_in_order(visit):
    first, stack = Stack(Text("first")), Stack(Text("second"))

    def change():
        first.visible = False
        stack.append(Stack(Text("third")))

    tab = visit(Stack(button("Go", change), first, stack))
    expect(tab.text("first")).to_have_count(1)
    tab.press("Go", wait=False)
    expect(tab.text(re.compile("first|second|third"))).to_have_text(["second", "third"])
    assert tab.text("second").bounding_box()["y"] < tab.text("third").bounding_box()["y"]


def pulsing(visit, *items):
    """A tab on a page that has a pulse and is always idle, and the page's document."""
    pulse, documents = Pulse(), []

    def start():
        documents.append(pn.state.curdoc)
        documents[0].add_periodic_callback(pulse.beat, 50)

    tab = visit(Stack(StatusBar(content={"state": "idle"}), pulse, button("Start", start), *items))
    return tab.press("Start"), documents[0]


def test_the_last_update_arrives_whenever_it_follows_one_that_had_to_wait(visit):
    """Both come so many turns of the event loop after a press, which the server is still acknowledging."""
    text, timings = Text(), list(product(range(3, 6), range(1, 4)))

    async def update(timing):
        for words, turns in zip(("first", f"last {timing}"), timing, strict=True):
            for _ in range(turns):
                await asyncio.sleep(0)
            with set_curdoc(document):
                text.display(words)

    go = button("Go", lambda: visit.loop.add_callback(update, timings.pop(0)))
    tab, document = pulsing(visit, text, go)
    for timing in timings.copy():
        expect(tab.press("Go", wait=False).text(f"last {timing}")).to_have_count(1)


def test_the_driver_waits_for_a_server_that_is_slow_to_answer(visit):
    def answer():
        time.sleep(1)
        text.display("answered")

    text = Text()
    tab, _ = pulsing(visit, text, button("Go", answer))
    assert tab.press("Go").text("answered").count() == 1
