"""`gigl-like serve`: binds an address, loads the model and runs the server."""

import gc
import ipaddress
import os
import signal
import socket
from contextlib import ExitStack

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, import_extra
from gigl_like.runtime import terminal

TOKEN = "GIGL_LIKE_TOKEN"  # Not a flag, since any user of a host can read a command line.
_LEAST_TOKEN = 16
STOP_SECONDS = 5  # How long requests in progress have to finish, after SIGTERM or Ctrl-C.


def serve(config: Config, host: str, port: int, device: str) -> None:
    uvicorn, _ = (import_extra(name, "serve", "Serving") for name in ("uvicorn", "fastapi"))
    token = os.environ.get(TOKEN, "").strip()
    if token and (len(token) < _LEAST_TOKEN or not token.isascii()):
        raise InputError(f"{TOKEN} needs {_LEAST_TOKEN} or more ASCII characters. Make one with: openssl rand -hex 24")
    with _bind(host, port, bool(token)) as listener, ExitStack() as stack:
        from gigl_like.runtime.ranks import Host
        from gigl_like.serving.guard import Guard
        from gigl_like.serving.predictor import Predictor
        from gigl_like.serving.server import make_app

        stack.enter_context(Host(device))  # It takes this process's share of the cores.
        predictor = Predictor(config, device=device)
        predictor._warm_up()
        gc.freeze()  # A full collection would otherwise walk all of torch, in the middle of a request.
        address, port = listener.getsockname()[:2]
        # With no token, only these names are answered, so that no web page can reach the server by DNS.
        hosts = set() if token else {"localhost", "127.0.0.1", "::1", host.lower()}
        settings = uvicorn.Config(
            Guard(make_app(predictor, token), hosts),
            log_level="warning",
            lifespan="off",
            ws="none",
            limit_concurrency=1024,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        # uvicorn raises the signal again once it has stopped. An ordinary exit would wait for a request's thread, and
        # the first process of a container ignores a signal that has no handler.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: os._exit(0))
        listener.listen()
        shown = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        terminal.say(f"Serving on {shown}, with its routes at {shown}/docs")
        uvicorn.Server(settings).run([listener])


def _bind(host: str, port: int, has_token: bool) -> socket.socket:
    try:
        if not 0 <= port < 2**16:
            raise OverflowError("a port is from 0 to 65535")
        family, stream, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_token or ipaddress.ip_address(address[0]).is_loopback):
            raise InputError(
                f"--host {host}: other machines could read the predictions. Set {TOKEN} to a secret first."
            )
        listener = socket.socket(family, stream, protocol)  # asyncio turns Nagle's delay off only if this says TCP.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}. Set --host or --port.") from None
    return listener
