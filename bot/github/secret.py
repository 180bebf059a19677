"""Keep the token out of what we write, even if someone pasted it into an example."""

from typing import Any

_SHORTEST = 8  # hiding anything shorter would garble ordinary text


def conceal(value: Any, token: str) -> Any:
    """Text, or JSON's lists and objects of it, without the token."""
    if isinstance(value, dict):
        return {key: conceal(item, token) for key, item in value.items()}
    if isinstance(value, list):
        return [conceal(item, token) for item in value]
    if isinstance(value, str) and len(token) >= _SHORTEST:
        in_markdown = token.replace("_", "\\_")
        return value.replace(token, "***").replace(in_markdown, "***")
    return value
