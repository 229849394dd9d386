"""Who may use the app: whoever holds its token, at an address that is the app's own."""

import hmac
import re
import secrets
from ipaddress import ip_address
from typing import Any, NoReturn
from urllib.parse import urlsplit

from bokeh.server.auth_provider import AuthProvider
from tornado.web import Finish, RequestHandler

from explorer.ui.launcher import TOKEN_HEADER

#: Pages may load nothing from elsewhere, whatever a library or a label tries.
CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

NO_TOKEN = "Open the link that Sketch Explorer printed when it started. Your work is kept."
WRONG_ADDRESS = "Sketch Explorer does not know this address. Behind a proxy, start it with --public-url."


def is_loopback(host: str) -> bool:
    """Whether a Host header or a peer's address names this machine."""
    try:
        name = host if host.count(":") > 1 and "[" not in host else urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


class TokenGuard(AuthProvider):
    """Admits a request by the token in its address or header, or in the cookie that the address left.

    Besides loopback, it answers to the host of `public_url`, or with `any_host` to all.
    """

    login_url = "/"  # Bokeh demands one, but a refused request is not redirected

    def __init__(self, public_url: str = "", token: str = "", any_host: bool = False) -> None:
        super().__init__()
        self.public_url, self.token = public_url, token or secrets.token_urlsafe(24)
        self._public, self._any_host = urlsplit(public_url), any_host

    async def get_user_async(self, handler: RequestHandler) -> Any:  # type: ignore[override]
        """Bokeh calls this form before it accepts a websocket, and the plain one only afterwards."""
        request = handler.request
        # Bokeh would compare the origin with a fixed list, which cannot know the port of an SSH tunnel.
        origin = request.headers.pop("Origin", None)
        # Browsers share cookies between ports, which may be tunnels to different machines.
        cookie = "sketch-explorer-" + re.sub("[^a-z0-9]", "-", request.host.lower())
        by_link = any(map(self._is_token, handler.get_query_arguments("token")))
        by_launcher = self._is_token(request.headers.get(TOKEN_HEADER, ""))
        # They also send cookies for other pages than the app's own.
        by_cookie = self._is_token(handler.get_cookie(cookie, "")) and self._is_own(origin, request.host)
        # Any page may embed autoload.js, and so read a ticket for the websocket.
        if not (by_link or by_launcher or by_cookie) or request.path == "/autoload.js":
            _refuse(handler, NO_TOKEN)
        if not (self._any_host or is_loopback(request.host) or request.host_name == self._public.hostname):
            _refuse(handler, WRONG_ADDRESS)
        if by_link:
            # With no path, the browser keeps it to the page's own, and from a proxy's other apps.
            secure = self._public.scheme == "https"
            handler.set_cookie(cookie, self.token, path="", httponly=True, samesite="Lax", secure=secure)
        handler.set_header("Content-Security-Policy", CONTENT_POLICY)
        handler.set_header("Referrer-Policy", "no-referrer")
        return "owner"

    def _is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(), self.token.encode())

    def _is_own(self, origin: str | None, host: str) -> bool:
        public = f"{self._public.scheme}://{self._public.netloc}"
        return origin in (None, f"http://{host}", f"https://{host}", public)


def _refuse(handler: RequestHandler, reason: str) -> NoReturn:
    handler.set_status(403)
    raise Finish(reason)
