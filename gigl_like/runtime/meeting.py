"""How ranks find each other, and how they find out which of them is missing."""

import os
import re
import time
import uuid
from datetime import timedelta

import torch.distributed as dist

from gigl_like.config.errors import RunError
from gigl_like.runtime.file_errors import raising_package
from gigl_like.runtime.launch import STORE_VARIABLE

PATIENCE = timedelta(hours=24)  # Each host first prepares the graph. Its launcher reports one that dies.
_ROLL_CALL = 5  # Seconds.
# gloo raises a plain RuntimeError, which names the line of its own source.
_LOST_CONTACT = re.compile(r"gloo[/\\]transport[/\\]\S+:\d+\]|Application timeout caused pair closure")


def assemble(rank: int, size: int) -> dist.Store:
    """Waits for all ranks, and returns a store that no earlier attempt has written to.

    torchrun keeps its store across restarts, and the addresses of dead ranks with it. So the first rank draws a fresh
    prefix, and tells it to each rank under a key that only this process can know.
    """
    if size == 1:
        return dist.HashStore()
    if STORE_VARIABLE in os.environ:
        store: dist.Store = dist.FileStore(os.environ[STORE_VARIABLE], size)
    else:
        store, _, _ = next(dist.rendezvous("env://", rank, size, timeout=PATIENCE))
    store.set_timeout(PATIENCE)
    store.set(f"hello/{rank}", prefix := uuid.uuid4().hex)
    if rank:
        prefix = store.get(f"answer/{prefix}").decode()
        store.set(f"{prefix}/here/{rank}", "")
        store.wait([f"{prefix}/all"])
        return dist.PrefixStore(prefix, store)
    awaited, answered = list(range(1, size)), set[str]()
    while awaited := [other for other in awaited if not store.check([f"{prefix}/here/{other}"])]:
        keys = {store.get(f"hello/{other}").decode() for other in awaited if store.check([f"hello/{other}"])}
        for key in keys - answered:
            store.set(f"answer/{key}", prefix)
            answered.add(key)
        time.sleep(0.01)
    store.set(f"{prefix}/all", "")
    return dist.PrefixStore(prefix, store)


def is_lost_contact(error: BaseException) -> bool:
    """Whether a call between ranks failed. An error that a spec or its libraries raise never is, whatever it says."""
    if raising_package(error) not in ("torch", "gigl_like"):
        return False
    return isinstance(error, dist.DistBackendError) or bool(_LOST_CONTACT.search(str(error)))


def roll_call(store: dist.Store, rank: int, size: int, timeout: timedelta, error: BaseException) -> RunError:
    """When one rank's wait fails, so do those of all that were waiting. Those that do not turn up are the cause."""
    missing, deadline = list(range(size)), time.monotonic() + _ROLL_CALL
    try:
        store.set_timeout(timedelta(seconds=_ROLL_CALL))
        store.set(f"answered/{rank}", "")
        while missing := [other for other in missing if not store.check([f"answered/{other}"])]:
            if time.monotonic() >= deadline:
                break
            time.sleep(0.1)
    except RuntimeError:
        return RunError(f"rank {rank} lost the host of the rendezvous, which is usually that of rank 0.")
    if not missing:
        return RunError(f"the ranks lost contact, though all are running. Check the network, and any own loop. {error}")
    named = f"{'ranks' if len(missing) > 1 else 'rank'} {', '.join(map(str, missing[:20]))}"
    if "timed out" in str(error).lower():
        return RunError(f"{named} did not answer in {timeout.total_seconds():.0f} s. See rank_timeout_seconds.")
    return RunError(f"{named} was lost or has stalled. The same command resumes from the last checkpoint.")
