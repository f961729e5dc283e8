"""`gigl-like serve`: binds an address, and starts the workers that answer there."""

import ipaddress
import os
import socket
from dataclasses import replace
from pathlib import Path

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, import_extra
from gigl_like.runtime.staging import make_folder, staging
from gigl_like.serving.http.settings import Settings

TOKEN = "GIGL_LIKE_TOKEN"  # Not a flag, since any user of a host can read a command line.
_LEAST_TOKEN = 16
_BACKLOG = 2048


def serve(config: Config, settings: Settings) -> None:
    token = os.environ.get(TOKEN, "").strip()
    if token and (len(token) < _LEAST_TOKEN or not token.isascii()):
        raise InputError(f"{TOKEN} needs {_LEAST_TOKEN} or more ASCII characters. Make one with: openssl rand -hex 24")
    make_folder(servers := Path(config.pb.shared_config.cache_dir, "servers"), "shared_config.cache_dir")
    with _bind(settings.host, settings.port, bool(token)) as listener, staging(servers) as counters:
        # The client reads this as it is imported. Each process then counts in files there, which any can add up.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(counters)
        for name in ("uvicorn", "fastapi", "prometheus_client"):
            import_extra(name, "serve", "Serving")
        from gigl_like.serving.http.supervisor import Supervisor

        listener.listen(_BACKLOG)
        Supervisor(replace(settings, token=token), listener).run()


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
