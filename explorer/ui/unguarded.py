"""The page under plain `panel serve`, which has no token and may listen on every interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.settings import settings
from panel.viewable import Viewable

from explorer.session.access import Access
from explorer.study.settings import DataSettings
from explorer.ui.guard import is_loopback
from explorer.ui.page import open_page

REFUSAL = "Sketch Explorer serves only its own machine, at localhost. From elsewhere, use an SSH tunnel."


def local_page(arguments: Sequence[str]) -> Viewable:
    """Serve a loopback peer that asked for a loopback host, with only the files here and those named."""
    document: Any = pn.state.curdoc
    request = document.session_context.request
    if request is None or not (is_loopback(request.remote_ip) and is_loopback(request.host)):
        return pn.pane.Str(REFUSAL)
    # Before 6.6, Tornado lets a page reach its own host's websocket only if Bokeh lists that host.
    settings.allowed_ws_origin.set_value(sorted({*settings.allowed_ws_origin(), request.host}))
    paths = [Path(argument).absolute() for argument in arguments]
    return open_page(DataSettings(paths=tuple(map(str, paths))), Access((Path.cwd(), *paths)))
