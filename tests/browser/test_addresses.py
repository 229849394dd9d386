"""The app at addresses other than the one that it listens on."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from bokeh.util.token import get_token_payload
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError

from explorer.cli import main
from tests.browser.driver import Server, Tab
from tests.browser.proxies import a_large_file_goes_up_and_comes_back, forwarded, free_port, listening, nginx
from tests.browser.test_guards import first_message, get


def opened_and_reloaded(context, link):
    """The second load has only the cookie."""
    tab = Tab(context, f"{link}&work=new", wait=False)
    expect(tab.page.locator(".map:visible")).to_have_count(2)
    tab.settle().type("Cells or %", 321)
    assert "token" not in tab.page.url
    tab.page.reload()
    assert [len(drawn["cell"]) for drawn in tab.settle().maps()] == [321, 321]
    return tab


@pytest.mark.slow
def test_the_page_works_at_127_0_0_1_through_a_forward(server, context):
    with forwarded(server.port) as port:
        tab = opened_and_reloaded(context, f"http://127.0.0.1:{port}/?{urlsplit(server.link).query}")
        assert tab.errors == tab.outside == []


def test_forwards_to_the_same_port_of_two_machines_keep_their_cookies_apart(server):
    path = f"/?{urlsplit(server.link).query}&work=new"
    cookies = [get(server.port, path, Host=f"localhost:{port}")[2]["Set-Cookie"] for port in (7001, 7002)]
    assert len({cookie.partition("=")[0] for cookie in cookies}) == 2


def test_the_cookie_opens_a_websocket_only_for_the_apps_own_page(server):
    _, page, headers = get(server.port, f"/?{urlsplit(server.link).query}&work=new", Cookie="hub=private")
    ticket, cookie = re.search(r'"token":\s*"([^"]+)"', page)[1], headers["Set-Cookie"].partition(";")[0]
    assert "private" not in str(get_token_payload(ticket))
    for origin in (f"http://127.0.0.1:{server.port + 1}", "https://elsewhere.example", "null"):
        with pytest.raises(HTTPClientError, match="403"):
            first_message(server.port, ticket, Cookie=cookie, Origin=origin)
    assert get(server.port, "/autoload.js?bokeh-autoload-element=a", Cookie=cookie)[0] == 403
    own = f"http://127.0.0.1:{server.port}"
    assert '"ACK"' in first_message(server.port, ticket, Cookie=cookie, Origin=own)


def test_forwarded_headers_are_not_believed(server):
    path = f"/?{urlsplit(server.link).query}&work=new"
    status, text, _ = get(server.port, path, Host="lab.example", **{"X-Forwarded-Host": "localhost"})
    assert status == 403 and "--public-url" in text
    claims = {f"X-Forwarded-{name}": "claimed" for name in ("Host", "Prefix")} | {
        "X-Forwarded-Proto": "https"
    }
    status, text, headers = get(server.port, path, **claims)
    assert status == 200 and "claimed" not in text and "Secure" not in headers["Set-Cookie"]


@pytest.mark.parametrize(
    "url",
    [
        "lab.example/a",
        "/a",
        "ftp://lab.example",
        "https://",
        "https://a:b",
        "http://[a",
        "https://a/?b",
        "http://a@b",
    ],
)
def test_a_public_url_that_is_none_is_refused(url, capsys):
    assert main(["serve", "--public-url", url]) == 2
    assert "such as https://" in capsys.readouterr().err


@pytest.mark.slow
def test_a_public_url_never_leads_to_a_port_that_another_program_has(server):
    code = f"from explorer.cli import main, serve; serve.DEFAULT_PORT = {server.port}; main()"
    command = [sys.executable, "-c", code, "serve", "--no-browser", "--public-url", "https://lab.example/"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert f"Port {server.port} cannot be used" in ended.stderr


@pytest.mark.servers
@pytest.mark.parametrize(
    "rules",
    [
        "proxy_pass http://127.0.0.1:PORT/;",
        "proxy_pass http://127.0.0.1:PORT; proxy_set_header Host $http_host;",
    ],
    ids=["prefix and host replaced", "prefix and host passed on"],
)
def test_behind_nginx_with_https_and_a_prefix(browser, rules, tmp_path):
    outer, inner = free_port(), free_port()
    public = f"https://lab.localhost:{outer}/apps/my.sketch"  # browsers send any *.localhost to loopback
    with (
        nginx(tmp_path, outer, "/apps/my.sketch/", rules.replace("PORT", str(inner))),
        browser.new_context(ignore_https_errors=True) as context,
    ):
        with Server("--public-url", public, port=inner) as server:
            assert server.link.startswith(f"{public}/?token=")
            assert listening(server.process) == {("127.0.0.1", inner)}
            with context.new_page() as stranger:
                assert stranger.goto(f"{public}/").status == 403
            assert get(inner, f"/?{urlsplit(server.link).query}", Host="elsewhere.example")[0] == 403

            tab = opened_and_reloaded(context, server.link)
            [cookie] = context.cookies()
            assert (cookie["path"], cookie["secure"]) == ("/apps/my.sketch", True)
            a_large_file_goes_up_and_comes_back(tab, tmp_path)
            assert tab.errors == []
            assert all(url.startswith(f"{public}/") for url in tab.outside)
            assert "Traceback" not in server.errors()
        tab.page.wait_for_timeout(2500)  # the proxy's own answer is no reason to reload
        expect(tab.text("Waiting for the server")).to_be_visible()
