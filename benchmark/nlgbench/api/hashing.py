"""Hashes that are the same in every process and on every machine."""

import json
from hashlib import blake2b, sha256


def fingerprint(*parts: object) -> str:
    """Sixteen hexadecimal digits, from anything that JSON can hold."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def item_seed(seed: int, key: str) -> int:
    """A 63-bit seed that depends on `seed` and `key` alone, not on an item's place in a batch or a file."""
    return int.from_bytes(blake2b(f"{seed}\0{key}".encode(), digest_size=8).digest()) >> 1
