"""Keep the token and keys out of what we write, even if someone pasted one into an example."""

from collections.abc import Collection
from typing import Any

_SHORTEST = 8  # hiding anything shorter would garble ordinary text


def conceal(value: Any, secrets: Collection[str]) -> Any:
    """Text, or JSON's lists and objects of it, without the secrets."""
    if isinstance(value, dict):
        return {key: conceal(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [conceal(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):  # one may hold another
            if len(secret) >= _SHORTEST:
                value = value.replace(secret, "***").replace(secret.replace("_", "\\_"), "***")
    return value
