"""What a request must meet before a route sees it: its host, its size, and the time that it takes to arrive."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gigl_like.config.errors import printable

MAX_BYTES = 1 << 20
BODY_SECONDS = 30
_LINGER_SECONDS = 2
_MAX_PARSED = 8  # Parsed JSON takes many times the memory of its text, so other requests wait as text.


def refusal(status: int, problem: str) -> JSONResponse:
    return JSONResponse({"detail": printable(problem)}, status)


class Guard:
    """A request must be addressed to one of `hosts`, if there are any."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, hosts
        self._parsing = asyncio.Semaphore(_MAX_PARSED)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_host(request.headers.get("host", "").lower())
            body = await _read_body(request)
        except HTTPException as error:
            await _refuse_unread(refusal(error.status_code, error.detail), receive, send)
            return
        except ClientDisconnect:
            return
        # `curl -d` calls every body a form. A web page's request has an Origin, and must say that it is JSON:
        # the browser then asks this server first, so no other site can post here.
        if "origin" not in request.headers:
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if body:
            async with self._parsing:
                await self._app(scope, replay, send)
        else:  # `/health` never waits for the model.
            await self._app(scope, replay, send)

    def _check_host(self, host: str) -> None:
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if self._hosts and name.strip("[]") not in self._hosts:
            raise HTTPException(400, "Host: with no token, it must be a loopback name.")


async def _refuse_unread(response: JSONResponse, receive: Receive, send: Send) -> None:
    """Answers at once, and then discards the body. Closing on a client that is still sending would lose the answer."""
    await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"body: it is over the limit of {MAX_BYTES:,} bytes. Send less in each request.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"body: it did not arrive within {BODY_SECONDS} seconds. Send it again.") from None
    return bytes(body)
