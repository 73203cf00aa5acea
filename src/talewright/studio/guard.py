"""Only the studio's own page may speak to it, and that page may load nothing from elsewhere."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from talewright.files import limits

UPLOADS = "/api/uploads/"

# JSON may spell a character in six bytes.
_LARGEST_JSON = 6 * limits.DRAFT_BYTES
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {name + (f":{port}" if port != 80 else "") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        answer = JSONResponse({"message": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        # Another name for this address is how a site gets round the browser's rule on origins.
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return 403, f"The studio answers only at http://{min(self._hosts)}/."
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not is_own or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, f"The studio does not answer other sites. Type http://{host}/ in the address bar."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        is_upload = scope["path"].startswith(UPLOADS)
        if int(headers.get("content-length", 0)) > (limits.UNPACKED_BYTES if is_upload else _LARGEST_JSON):
            limit = limits.UNPACKED_BYTES if is_upload else limits.DRAFT_BYTES
            return 413, f"That is larger than the limit of {limit // 1_000_000} MB. Send something smaller."
        return None
