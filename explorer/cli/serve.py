"""Start the app, and print the link that opens it."""

import argparse
import errno
import html
import os
import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

from explorer.errors import InputError

DEFAULT_PORT = 5006


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=Path,
        help="data to open (default: your last work, or the sample)",
    )
    parser.add_argument(
        "--port", type=int, help=f"default: {DEFAULT_PORT}, or any free port if that is taken"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument(
        "--public-url",
        metavar="URL",
        type=_public_url,
        help="the address that your browser sees, where a proxy on this machine passes it on to the port",
    )


def _public_url(text: str) -> str:
    """The address as a browser writes it, ending in a slash."""
    with suppress(ValueError):
        url = urlsplit(text)
        usual_port = {"http": 80, "https": 443}.get(url.scheme)
        if usual_port and url.hostname and url.port != 0 and not (url.username or url.query or url.fragment):
            host = url.netloc.lower().removesuffix(f":{usual_port}")
            return f"{url.scheme}://{host}{quote(url.path.rstrip('/'), safe='/%@:+,=')}/"
    raise argparse.ArgumentTypeError(f"{text!r} is not an address such as https://lab.example/sketch/")


def run(arguments: argparse.Namespace) -> None:
    from explorer.runtime.files import private_folder
    from explorer.session.access import Access
    from explorer.session.jobs import stop_all_jobs
    from explorer.study.settings import DataSettings
    from explorer.ui.guard import TokenGuard
    from explorer.ui.launcher import TOKEN_VARIABLE
    from explorer.ui.page import open_page
    from explorer.ui.server import start_server

    for path in arguments.paths:
        if not path.exists():
            raise InputError(f"There is no file {path}. Check the path.")
    data = DataSettings(paths=tuple(str(path.absolute()) for path in arguments.paths))
    launchers_token = os.environ.pop(TOKEN_VARIABLE, "")
    guard = TokenGuard(arguments.public_url or "", launchers_token)
    any_port = arguments.port is None and not arguments.public_url  # a proxy knows only one
    for port in (DEFAULT_PORT if arguments.port is None else arguments.port, 0):
        try:
            running = start_server(lambda: open_page(data, Access()), port, guard=guard)
            break
        except (OSError, OverflowError) as error:
            if not any_port or getattr(error, "errno", None) != errno.EADDRINUSE:
                raise InputError(
                    f"Port {port} cannot be used ({error}). Choose another with --port."
                ) from None

    if not launchers_token:  # whose output goes to Jupyter's log, which others may read
        print("Sketch Explorer is running. Open this link, and press Ctrl-C here to stop:")
        print(f"\n    {running.link}\n", flush=True)
    # Other users can read a process's arguments, so the browser is given a private file, not the link.
    door = private_folder("state", "links") / f"{running.port}.html"
    try:
        if not arguments.no_browser:
            door.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(running.link)}">')
            threading.Thread(target=webbrowser.open, args=(door.as_uri(),), daemon=True).start()
        loop = running.loop
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: loop.add_callback(loop.stop))
        loop.start()
    finally:
        stop_all_jobs()
        door.unlink(missing_ok=True)
