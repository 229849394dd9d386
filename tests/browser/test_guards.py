"""Who is served, and which files. Every request goes to a server that the test started on loopback."""

import asyncio
import http.client
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from bokeh.util.token import generate_jwt_token
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from explorer.ui import unguarded
from explorer.ui.guard import is_loopback
from tests.browser.driver import Tab, eventually
from tests.browser.proxies import free_port
from tests.made import blobs


def get(port, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode(), response.headers


def first_message(port, ticket, query="", **headers):
    """What the websocket first says, or None if it closes."""

    async def connect():
        request = HTTPRequest(f"ws://127.0.0.1:{port}/ws?{query}", headers=headers)
        socket = await websocket_connect(request, subprotocols=["bokeh", ticket])
        message = await socket.read_message()
        socket.close()
        while message and await socket.read_message():
            pass
        return message

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, connect()).result()


def test_only_the_token_opens_the_app(server):
    query = urlsplit(server.link).query
    status, _, headers = get(server.port, f"/?{query}&work=new")
    assert status == 200
    for path in (
        "/",
        "/?token=wrong",
        "/?token=%C3%A9",
        "/autoload.js",
        "/metadata",
        "/ws",
        "/components/a/b/c/d",
    ):
        assert get(server.port, path)[0] == 403
    assert get(server.port, "/", Cookie=headers["Set-Cookie"].partition("=")[0] + "=wrong")[0] == 403
    assert get(server.port, f"/?{query}", Host="elsewhere.example")[0] == 403

    process = psutil.Process(server.process.pid)
    assert {one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
    token = query.removeprefix("token=")
    assert not any(token in " ".join(each.cmdline()) for each in [process, *process.children(recursive=True)])


@pytest.mark.parametrize("signed", [False, True])
def test_a_home_made_ticket_opens_no_websocket(server, signed):
    ticket = generate_jwt_token("made-up", secret_key=b"not the server's", signed=signed)
    with pytest.raises(HTTPClientError, match="403"):
        first_message(server.port, ticket)


def test_a_pages_own_websocket_needs_the_token_too(server):
    query = urlsplit(server.link).query
    ticket = re.search(r'"token":\s*"([^"]+)"', get(server.port, f"/?{query}&work=new")[1])[1]
    with pytest.raises(HTTPClientError, match="403"):
        first_message(server.port, ticket)
    assert '"ACK"' in first_message(server.port, ticket, query)


def test_the_link_leaves_a_cookie_and_the_page_may_load_nothing_from_elsewhere(server):
    headers = get(server.port, f"/?{urlsplit(server.link).query}&work=new")[2]
    cookie, *attributes = headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)
    status, _, headers = get(server.port, "/?work=new", Cookie=cookie)
    assert (status, headers["Referrer-Policy"]) == (200, "no-referrer")
    directive, *sources = headers["Content-Security-Policy"].split()
    assert directive == "default-src"
    assert set(sources) <= {"'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"}
    status, text, headers = get(server.port, "/")
    assert (status, headers["Set-Cookie"]) == (403, None) and text.startswith("Open the link")


def test_what_counts_as_loopback():
    assert all(map(is_loopback, ["localhost", "localhost:5006", "127.0.0.1:80", "::1", "[::1]:5006"]))
    assert not any(map(is_loopback, ["", "localhost.example", "127.0.0.1.example", "192.0.2.7", "[x"]))


def test_panel_serve_refuses_a_peer_from_elsewhere(monkeypatch):
    request = SimpleNamespace(remote_ip="192.0.2.7", host="localhost:5006")
    state = SimpleNamespace(curdoc=SimpleNamespace(session_context=SimpleNamespace(request=request)))
    monkeypatch.setattr(unguarded.pn, "state", state)
    assert unguarded.local_page([]).object == unguarded.REFUSAL


@pytest.mark.slow
def test_panel_serve_opens_only_its_folder_and_its_arguments(context, tmp_path):
    (tmp_path / "here").mkdir()
    for name, cells in (("here/inside", 120), ("named", 140), ("outside", 160)):
        blobs(tmp_path / f"{name}.h5ad", cells=cells)
    (tmp_path / "here" / "link.h5ad").symlink_to(tmp_path / "outside.h5ad")
    port = free_port()
    app = Path(__file__).parents[2] / "explorer" / "app"
    command = [
        "-m",
        "panel",
        "serve",
        app,
        "--address",
        "127.0.0.1",
        "--port",
        port,
        f"--allow-websocket-origin=elsewhere.localhost:{port}",
        "--args",
        "../named.h5ad",
    ]
    process = subprocess.Popen([sys.executable, *map(str, command)], cwd=tmp_path / "here")
    try:
        eventually(
            lambda: any(one.status == "LISTEN" for one in psutil.Process(process.pid).net_connections())
        )
        foreign = context.new_page()
        foreign.goto(f"http://elsewhere.localhost:{port}/app")  # browsers send any *.localhost to loopback
        expect(foreign.get_by_text(unguarded.REFUSAL)).to_be_visible()
        tab = Tab(context, f"http://127.0.0.1:{port}/app?work=new")
        assert [len(drawn["cell"]) for drawn in tab.maps()] == [70, 70]
        tab.go("Data")
        for path in (tmp_path / "outside.h5ad", "../outside.h5ad", "link.h5ad"):
            assert "outside the folder" in tab.type("Path of a file or folder", path).alerts()
        assert ".." not in [row[0].rstrip("/") for row in tab.rows("files")]
        tab.pick("files", "inside.h5ad")
        expect(tab.text("120 cells").first).to_be_visible()
        assert tab.outside == []
    finally:
        process.terminate()
        process.wait()
