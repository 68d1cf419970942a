"""Let through only the page's own requests: any web page can send some to a port of this machine."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1])(:[0-9]{1,5})?")  # any port, since a tunnel may change it
MAX_BODY = 1 << 20
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The app lies under /<token>/. A cookie would not do, since browsers send those to every port.

    /<ticket>/ leads there once. It is for the browser's command line, which the machine's other users can read.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.token, self.ticket = app, secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answer(scope) or self.app
        await answer(dict(scope, root_path=f"/{self.token}"), receive, send_with_headers)

    def _answer(self, scope: Scope) -> Response | None:
        """What to say in place of the app, if anything."""
        headers = Headers(scope=scope)
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not LOOPBACK.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Only the review's own page, at 127.0.0.1 or localhost, may ask this.", 403)
        given, slash, _ = scope["path"].removeprefix("/").partition("/")
        if _equal(given, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        elif not _equal(given, self.token):
            return PlainTextResponse("Open the whole address that `coparse review` printed.", 403)
        if given != self.token or not slash:
            return RedirectResponse(f"/{self.token}/")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_BODY:
            return PlainTextResponse(f"A request must state its length, of at most {MAX_BODY:,} bytes.", 413)
        return None


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
