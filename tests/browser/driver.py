"""Starts the app and works it in Chromium as a user would. The screenshots and benchmarks use this too."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import weakref
from collections import deque
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

#: Milliseconds. The first run after an install compiles kernels.
PATIENCE = 240_000

#: JavaScript for the maps' models, and for where on the page a point of a plot's layer is.
MAPS = """[...Bokeh.documents[0].all_models].filter(model => model.css_classes?.includes?.("map"))
    .sort((a, b) => a.name.slice(4) - b.name.slice(4))"""
SPOT = """(plot, layer, at) => {
    const view = Bokeh.index.get_one(plot)
    view.el.scrollIntoView({block: "nearest"})
    const [{x, y}, box] = [layer.data_source.data, view.el.getBoundingClientRect()]
    return [box.x + view.frame.x_scale.compute(x[at]), box.y + view.frame.y_scale.compute(y[at])]
}"""


class Server:
    """`sketch-explorer serve` in a process of its own, on a free loopback port."""

    started: ClassVar = weakref.WeakSet()  #: for the report of a test that fails

    def __init__(self, *arguments, port=0, cwd=None, python=sys.executable, **environment):
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        weakref.finalize(self, self.log.close)  # not on stopping, after which tests still read it
        self.started.add(self)
        self.process = subprocess.Popen(
            [python, "-m", "explorer", "serve", *map(str, arguments), "--port", str(port), "--no-browser"],
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            cwd=cwd,
            env={**os.environ, **environment},
        )
        self.link = next((line.strip() for line in self.process.stdout if "://" in line), None)
        assert self.link, self.errors()
        self.port = port or urlsplit(self.link).port

    def errors(self):
        self.log.seek(0)
        return self.log.read()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def launch(browser_type, webgl=False):
    """The system's Chromium where there is one, otherwise Playwright's own.

    Without a graphics card a user's browser has no WebGL, and the maps use a plain canvas. `webgl` emulates
    a card, slowly.
    """
    flags = ["--disable-background-networking", "--disable-component-update"]
    flags += ["--enable-unsafe-swiftshader"] if webgl else ["--disable-gpu", "--disable-3d-apis"]
    return browser_type.launch(executable_path=shutil.which("chromium"), args=flags)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = launch(playwright.chromium)
        expect.set_options(timeout=60_000)
        yield browser
        browser.close()


class Traffic:
    """Follows a page's websocket, to tell when the server has answered everything and has no more to say."""

    def __init__(self, socket):
        self.latest = deque(maxlen=12)  #: messages, cut short
        self._unanswered, self._pulses = set(), 0
        socket.on("framesent", partial(self._note, "sent"))
        socket.on("framereceived", partial(self._note, "received"))

    @property
    def quiet(self):
        """Pulses queue behind updates, so two in a row mean that the page has all that the server drew."""
        return not self._unanswered and self._pulses >= 2

    def listen_afresh(self):
        """The page may be about to send something, as it does a moment after a zoom."""
        self._pulses = 0

    def _note(self, way, frame):
        """A message is a header, metadata, content and any buffers, each in a frame."""
        part = json.loads(frame) if isinstance(frame, str) else {}
        if "msgid" in part and way == "sent":
            self._unanswered.add(part["msgid"])
        elif "reqid" in part:
            self._unanswered.discard(part["reqid"])
            self._pulses = 0
        elif len(part.get("events", ())) == 1 and '"pulse"' in frame:
            self._pulses += 1
        elif "events" in part:
            self._pulses = 0
            self.latest.append(f"{time.strftime('%X')} {way} {frame[:300]}")


class Tab:
    """One browser tab. It notes every script error, and every request that is not to the app."""

    opened: ClassVar[list] = []  #: for the report of a test that fails

    def __init__(self, context, link, wait=True):
        self.page = page = context.new_page()
        page.set_default_timeout(60_000)
        self.errors, self.outside, self.traffic = [], [], None
        self.opened.append(self)
        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        page.on("console", self._logged)
        page.on("request", self._requested)
        page.on("websocket", lambda socket: setattr(self, "traffic", Traffic(socket)))
        page.goto(link)
        if wait:
            self.settle()

    def _logged(self, message):
        if message.type == "error":
            self.errors.append(message.text)

    def _requested(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname not in ("localhost", "127.0.0.1"):
            self.outside.append(request.url)

    def settle(self):
        """Wait until the server has answered every action, has nothing to do, and has sent all it drew."""
        resting = self.page.locator(
            ".status:is([data-state=idle], [data-state=stopped], [data-state=failed])"
        )
        if self.traffic:
            self.traffic.listen_afresh()
        deadline = time.monotonic() + PATIENCE / 1000
        # Searching the page keeps it from painting, so that is done only once the socket is quiet.
        while not (self.traffic and self.traffic.quiet and resting.count() and self.traffic.quiet):
            assert time.monotonic() < deadline, "the app did not come to rest"
            self.page.wait_for_timeout(30)
        return self

    def report(self):
        return "\n".join([*self.errors, *(self.traffic.latest if self.traffic else ())])

    def go(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()
        expect(self.page.get_by_role("tab", name=name, exact=True)).to_have_attribute("aria-selected", "true")
        return self.settle()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input:visible"))

    def type(self, label, text, wait=True):
        self.field(label).fill(str(text))
        self.field(label).press("Enter")
        return self.settle() if wait else self

    def menu(self, label):
        return self.page.get_by_role("combobox", name=label, exact=True)

    def choose(self, label, option, wait=True):
        self.menu(label).select_option(label=option)
        return self.settle() if wait else self

    def tick(self, label, *options):
        """Tick or untick entries of a menu that takes several."""
        self.page.locator(f'summary[aria-label="{label}"]').click()
        for option in options:
            self.page.get_by_role("checkbox", name=option, exact=True).click()
        self.page.keyboard.press("Escape")
        return self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name, wait=True):
        self.button(name).click()
        return self.settle() if wait else self

    def table(self, label):
        return self.page.get_by_role("table", name=label, exact=True)

    def rows(self, label):
        """A table's cells as text, with a line break before any small print."""
        return self.table(label).evaluate(
            """table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell =>
                [...cell.childNodes].map(node => node.textContent).filter(Boolean).join("\\n")))"""
        )

    def pick(self, label, text, add=False):
        """Click the row of a table that first has a cell that reads `text`."""
        found = [text in (cell.split("\n")[0] for cell in row) for row in self.rows(label)].index(True)
        self.table(label).locator("tbody tr").nth(found).click(modifiers=["Control"] if add else [])
        return self.settle()

    def figure(self, title, side):
        """A headline number of Compare."""
        card = self.page.locator(".figures > div:visible").filter(
            has=self.page.get_by_text(title, exact=True)
        )
        return card.nth(side).locator(".number").inner_text()

    def maps(self):
        """What each map holds, in the order that they were made.

        A value for each point: cell, x, y, value, colour and alpha. Also the names on it, how many images lie
        under the points, and the box in view.
        """
        return self.page.evaluate(
            f"""() => {MAPS}.map(plot => {{
                const [image, dots, captions] = plot.renderers ?? []
                const column = (layer, name) => Array.from(layer?.data_source.data[name] ?? [])
                const [cell, x, y, alpha] = ["cell", "x", "y", "alpha"].map(name => column(dots, name))
                const value = column(dots, "color")
                const mapped = value.length ? dots.glyph.fill_color.transform.v_compute(value) : []
                const colour = Array.from(mapped, rgba => "#" + (rgba >>> 8).toString(16).padStart(6, "0"))
                const images = column(image, "image").filter(pixels => pixels.length > 4).length
                const [names, box] = [column(captions, "text"), plot.tags]
                return {{cell, x, y, value, colour, alpha, images, names, box}}
            }})"""
        )

    def hover(self, index, cell):
        """Move the pointer onto a cell of a map."""
        spot = self.page.evaluate(
            f"""([index, name]) => {{
                const plot = {MAPS}[index]
                const dots = plot.renderers[1]
                return ({SPOT})(plot, dots, dots.data_source.data.cell.indexOf(name))
            }}""",
            [index, cell],
        )
        self.page.mouse.move(*spot, steps=3)

    def hover_curve(self, method, size, title="Robust Hausdorff distance"):
        """Point at a dot of one of the benchmark's curves, by the sampler's name and the sketch's size."""
        spot = self.page.evaluate(
            f"""([name, cells, title]) => {{
                const plot = [...Bokeh.index.all_views()].map(view => view.model)
                    .find(model => model.name === "subplot" && model.title.text === title)
                const {{method, size}} = plot.renderers.at(-1).data_source.data
                const at = [...method].findIndex((each, at) => each === name && Number(size[at]) === cells)
                if (at < 0) throw new Error("the curves have no such point")
                return ({SPOT})(plot, plot.renderers.at(-1), at)
            }}""",
            [method, size, title],
        )
        self.page.mouse.move(*spot, steps=3)
        return spot

    def click_curve(self, *dot):
        self.page.mouse.click(*self.hover_curve(*dot))
        return self.settle()

    def lasso(self, index, corners):
        """Draw around part of a visible map; corners are shares of its width and height."""
        plot = self.page.locator(".map:visible").nth(index)
        plot.get_by_title("Draw around cells").click()
        box = plot.bounding_box()
        path = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]
        self.page.mouse.move(*path[0])
        self.page.mouse.down()
        for point in path[1:]:
            self.page.mouse.move(*point, steps=4)
        self.page.mouse.up()
        return self.settle()

    def download(self, name, folder):
        with self.page.expect_download(timeout=PATIENCE) as caught:
            self.button(name).click()
        path = Path(folder, caught.value.suggested_filename)
        caught.value.save_as(path)
        return path

    def upload(self, label, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.button(label).click()
        chooser.value.set_files(list(paths))
        self.page.wait_for_timeout(300)
        expect(self.page.get_by_text("Uploading")).to_have_count(0)
        return self.settle()

    def alerts(self):
        return " ".join(self.page.locator(".notice").all_inner_texts())

    def text(self, words):
        return self.page.get_by_text(words).filter(visible=True)

    def out_of_date(self):
        return self.page.locator(".stale:visible, .settling:visible").count()


def eventually(condition, seconds=60, pause=0.1):
    """Wait for something outside the page."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
