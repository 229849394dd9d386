"""The page: tabs and status on top, the sidebar, and the open tab."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc
from panel.viewable import Viewable

from explorer.data.dataset import Dataset
from explorer.session.access import Access
from explorer.session.session import Session
from explorer.session.warmup import WARMUP
from explorer.study.settings import DataSettings
from explorer.ui.benchmark import BenchmarkTab
from explorer.ui.compare.tab import CompareTab
from explorer.ui.data.tab import DataTab
from explorer.ui.discover.tab import DiscoverTab
from explorer.ui.export import ExportTab
from explorer.ui.figure import FigureDialog
from explorer.ui.parts.map import webgl_starter
from explorer.ui.parts.pulse import Pulse
from explorer.ui.parts.section import Section, column, row
from explorer.ui.parts.tabs import Tabs
from explorer.ui.parts.text import Text, tag
from explorer.ui.parts.transfer import Sender
from explorer.ui.sidebar import Sidebar
from explorer.ui.status import Status

TITLE = "Sketch Explorer"
#: A closed tab's jobs go on for this long, so that a reload can take their results.
CLOSED_AFTER_MILLISECONDS = 10_000
TABS: dict[str, Callable[[Session], Section]] = {
    "Compare": CompareTab,
    "Discover": DiscoverTab,
    "Benchmark": BenchmarkTab,
    "Data": DataTab,
    "Export": ExportTab,
}

HEADER = {"background": "#1d3b57", "flex": "none"}
SCROLLING = {
    "overflow-y": "auto",
    "height": "calc(100vh - 48px)",
    "padding": "8px 6px 24px",
    "box-sizing": "border-box",
}
SIDEBAR = {**SCROLLING, "border-right": "1px solid var(--line)", "background": "var(--wash)", "flex": "none"}


class Page(Section):
    def __init__(self, session: Session, query: str = "") -> None:
        super().__init__(session)
        tabs = Tabs(session, "Parts of the app", "tab", TABS, width=470, margin=0)
        self.status, sender = Status(session, query), Sender(session.files.ready)
        self._pulse = Pulse()
        self.watch(sender.update, session.files.writing)
        brand = Text(tag("div", TITLE, css="brand"), width=226, margin=(0, 8, 0, 14), align="center")
        brand.stylesheets = ["@media (max-width: 900px) { :host { display: none !important; } }"]
        header = pn.Row(
            brand,
            tabs.strip,
            self.include(self.status),
            sender,
            self._pulse,
            webgl_starter(),
            sizing_mode="stretch_width",
            height=48,
            styles=HEADER,
        )
        sidebar = pn.Column(self.include(Sidebar(session)), width=248, styles=SIDEBAR)
        main = column(
            self.status.notices, self.include(tabs), self.include(FigureDialog(session)), styles=SCROLLING
        )
        self.layout = column(header, row(sidebar, main, top=True))

    def tick(self) -> None:
        self.status.tick()
        self._pulse.beat()


def open_page(
    data: DataSettings,
    access: Access,
    memory: Dataset | None = None,
    opened: Callable[[Session], None] | None = None,
    keep_token: bool = False,
) -> Viewable:
    """The page for the browser tab that is connecting. It shows at once, and the data follows.

    The address comes to name the tab's work. It keeps the token only in a frame, which may get no cookie.
    """
    document = pn.state.curdoc
    assert document is not None
    inbox, clocks = _Inbox(document), list[Any]()
    session = Session(inbox.post, access, memory)
    asked = {name: values[0].decode(errors="replace") for name, values in pn.state.session_args.items()}
    page = Page(
        session, urlencode({"token": asked["token"]}) + "&" if keep_token and "token" in asked else ""
    )

    def redraw(*_: object) -> None:
        if session.study and not session.busy:
            WARMUP.start()
        with pn.io.hold(document):
            page.update()

    def poll() -> None:
        """Bokeh discards a closed tab only between its callbacks, which a busy one may never allow."""
        if not _is_abandoned(document):
            return inbox.deliver(session.poll)
        session.close()
        for clock in clocks:
            document.remove_periodic_callback(clock)

    def connected() -> None:
        session.param.watch(redraw, "updated")
        clocks.append(document.add_periodic_callback(partial(inbox.deliver, page.tick), 250))
        clocks.append(document.add_periodic_callback(poll, 1000))
        redraw()

    session.start(data, asked.get("work"))
    page.update()
    pn.state.onload(connected)
    pn.state.on_session_destroyed(lambda _: session.close())
    if opened:
        opened(session)
    return page.layout


def _is_abandoned(document: Document) -> bool:
    served = getattr(document.session_context, "session", None)
    if served is None or served.connection_count:
        return False
    return bool(served.milliseconds_since_last_unsubscribe > CLOSED_AFTER_MILLISECONDS)


class _Inbox:
    """Carries callbacks from any thread to the page's own.

    Bokeh holds and releases a document's events without a lock, so a wake-up sent from another thread can go
    astray. The callbacks therefore wait here, and the page's clock delivers them too.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._waiting: deque[Callable[[], None]] = deque()

    def post(self, callback: Callable[[], None]) -> None:
        self._waiting.append(callback)
        self._document.add_next_tick_callback(partial(self.deliver))

    def deliver(self, then: Callable[[], None] = lambda: None) -> None:
        with set_curdoc(self._document):
            for _ in range(len(self._waiting)):
                self._waiting.popleft()()
            then()
