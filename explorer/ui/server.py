"""The app's own server: on loopback only, and only for whoever holds its token."""

import logging
import re
import secrets
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from panel.viewable import Viewable
from tornado.ioloop import IOLoop
from tornado.web import ErrorHandler, FallbackHandler
from tornado.websocket import WebSocketClosedError

from explorer.ui.guard import TokenGuard
from explorer.ui.page import CLOSED_AFTER_MILLISECONDS, TITLE


@dataclass(frozen=True)
class Running:
    link: str
    port: int
    loop: IOLoop
    stop: Callable[[], None]  #: closes the port and ends the loop, from any thread


class _Unprefixed(FallbackHandler):
    """Some proxies pass on the public path whole. Such a request starts again without its prefix."""

    def initialize(self, prefix: str) -> None:  # type: ignore[override]
        self.request.path = self.request.path.removeprefix(prefix)
        super().initialize(self.application)  # type: ignore[arg-type]


def _worth_logging(record: logging.LogRecord) -> bool:
    """Panel leaves an error behind when a tab is closed in the middle of a message."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def start_server(
    page: Callable[[], Viewable], port: int, loop: IOLoop | None = None, guard: TokenGuard | None = None
) -> Running:
    """Listen on `port`, or on a free one for 0. The caller runs the loop."""
    guard = guard or TokenGuard()
    # Panel serves components' files without asking the guard, and ours have none.
    routes: list[Any] = [("/components/.*", ErrorHandler, {"status_code": 403})]
    if prefix := urlsplit(guard.public_url).path.rstrip("/"):
        routes.append((f"{re.escape(prefix)}/.*", _Unprefixed, {"prefix": prefix}))
    server: Any = pn.serve(
        lambda: page(),  # Panel calls only plain functions
        port=port,
        address="127.0.0.1",
        loop=loop,
        title=TITLE,
        start=False,
        show=False,
        verbose=False,
        auth_provider=guard,
        extra_patterns=routes,
        # Bokeh would copy these into the page, with a hub's login among them.
        include_headers=[],
        include_cookies=[],
        sign_sessions=True,
        secret_key=secrets.token_bytes(32),
        session_token_expiration=86_400,
        check_unused_sessions_milliseconds=2_000,
        unused_session_lifetime_milliseconds=CLOSED_AFTER_MILLISECONDS,
    )
    logging.getLogger("asyncio").addFilter(_worth_logging)
    # The first message from a newly drawn control describes it again, which does no harm.
    warnings.filterwarnings("ignore", "reference already known")
    server.start()

    def stop() -> None:
        server.io_loop.add_callback(server.stop, wait=False)
        server.io_loop.add_callback(server.io_loop.stop)

    address = guard.public_url or f"http://localhost:{server.port}/"
    return Running(f"{address}?token={guard.token}", server.port, server.io_loop, stop)
