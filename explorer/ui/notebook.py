"""The app inside a Jupyter notebook."""

import asyncio
import threading
from concurrent.futures import Future
from html import escape
from typing import Any, Literal

import pandas as pd
from tornado.ioloop import IOLoop

from explorer.arrays import Rows
from explorer.data.dataset import Dataset
from explorer.data.load import load
from explorer.errors import InputError
from explorer.session.access import Access
from explorer.session.name_store import store_of
from explorer.session.opening import identified
from explorer.session.session import Session
from explorer.study.settings import DataSettings
from explorer.study.sketch import Sketch
from explorer.ui.guard import TokenGuard
from explorer.ui.page import open_page
from explorer.ui.parts.component import static
from explorer.ui.server import Running, start_server


class App:
    """A running app. As the last value of a cell it shows itself; `link` opens it in a tab of its own."""

    def __init__(self, dataset: Dataset, port: int, height: int) -> None:
        self._dataset, self._height = dataset, height
        self._sketches: tuple[Sketch, ...] = ()
        guard = TokenGuard(any_host=True)  # a kernel is not told at which address its notebook is read
        started: Future[Running] = Future()

        def page() -> Any:
            return open_page(DataSettings.of(dataset), Access(), dataset, self._follow, keep_token=True)

        def serve() -> None:
            asyncio.set_event_loop(asyncio.new_event_loop())
            try:
                started.set_result(start_server(page, port, IOLoop.current(), guard))
            except Exception as error:
                return started.set_exception(error)
            IOLoop.current().start()

        threading.Thread(target=serve, daemon=True).start()
        self._running = started.result()
        self.link = self._running.link

    def _follow(self, session: Session) -> None:
        def note(event: Any) -> None:
            self._sketches = event.new or self._sketches

        session.param.watch(note, "sketches")

    def indices(self, side: Literal["left", "right"] = "right") -> Rows:
        """The rows of the sketch that is on that side of Compare now."""
        if side not in ("left", "right"):
            raise InputError(f"There is no side {side!r}. Use 'left' or 'right'.")
        if not self._sketches:
            raise InputError("The app has not been shown yet. Display it, or open its link, and try again.")
        return self._sketches[("left", "right").index(side)].indices.copy()

    @property
    def annotation(self) -> pd.Series:
        """The names that cells have been given in the app, by cell ID, for every cell of the data shown.

        It is categorical, and missing where a cell has no name. It can still be read after `close`.
        """
        names = store_of(*identified(self._dataset, DataSettings.of(self._dataset))).annotation
        values = pd.Categorical.from_codes(names.codes.copy(), pd.Index(names.names, dtype=str))
        return pd.Series(values, self._dataset.cell_ids.copy(), name="name")

    def close(self) -> None:
        """Stop the server."""
        self._running.stop()

    def _repr_html_(self) -> str:
        link, size = escape(self.link), f'width="100%" height="{self._height:d}" style="border: 0"'
        return f"""<div style="width: 100%">
            <iframe title="Sketch Explorer" loading="lazy" src="{link}" {size}></iframe>
            <a href="{link}" target="_blank">Open in a tab of its own</a>
            <span hidden>· No app above? Run this cell again. If Jupyter is on another machine, install
            jupyter-server-proxy there, or forward port {self._running.port}.</span>
            <script>{static("frame.js")}</script></div>"""


def show(data: Any, *, port: int = 0, height: int = 800) -> App:
    """Start the app on a path, an AnnData or a Dataset, for display in a notebook.

    The page comes from a port on the kernel's machine. If that is remote, it goes through Jupyter where
    jupyter-server-proxy is installed. Otherwise choose `port` and forward it.
    """
    return App(load(data), port, height)
