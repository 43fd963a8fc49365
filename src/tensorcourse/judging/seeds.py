"""A key is a class's secret or a learner's seed. Every case has its own seed, derived from it."""

import hmac
import secrets

# For the cases that a handout stores. Under it an assessed exercise has only its visible cases.
PUBLIC_KEY = b"public"


def fresh_seed() -> int:
    # Not from `random`: the learner's own random state is theirs.
    return secrets.randbelow(1_000_000)


def key_of(seed: int) -> bytes:
    return str(seed).encode()


def derive_seed(key: bytes, exercise: str, purpose: int | str) -> int:
    """A keyed hash: seeing one case, or even finding its seed, tells nothing about the key."""
    return int.from_bytes(hmac.digest(key, f"{exercise}/{purpose}".encode(), "sha256")[:16])
