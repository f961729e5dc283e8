"""Seeds, as signed 64-bit integers that are the same in every process."""

import hashlib


def derive_seed(*parts: object) -> int:
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
