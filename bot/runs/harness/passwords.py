"""Django's password hash is slow on purpose, and a test that logs in does little else."""

from __future__ import annotations

import sys
from typing import Any


def hash_quickly() -> None:
    """Take one round for a salt that Django draws from now on: no test can know that digest.

    A stored hash, or one with a salt that a test chose, takes all its rounds.
    """
    hashers: Any = sys.modules.get("django.contrib.auth.hashers")
    if not hashers:
        return
    draw, derive = hashers.BasePasswordHasher.salt, hashers.hashlib.pbkdf2_hmac
    drawn: set[bytes] = set()

    def salt(self: object) -> Any:
        text = draw(self)
        source = getattr(hashers.get_random_string, "__module__", None)
        if source == "django.utils.crypto":  # and not a test's stand-in
            drawn.add(text.encode())
        return text

    def pbkdf2_hmac(
        hash_name: Any, password: Any, salt: Any, iterations: Any, dklen: Any = None
    ) -> Any:
        if isinstance(salt, bytes) and salt in drawn and iterations > 1:
            salt, iterations = b"%b$%d" % (salt, iterations), 1
        return derive(hash_name, password, salt, iterations, dklen)

    hashers.BasePasswordHasher.salt = salt
    hashers.hashlib.pbkdf2_hmac = pbkdf2_hmac
