"""How much each kind of model is shown and may write."""

from bot.task import Limits

SMALL = Limits()
# Still on this processor, which reads a larger model's prompt yet more slowly.
MEDIUM = Limits(3000, 1800, 1800, 2400, 3000, window=30, retype=20, body=384)
REMOTE = Limits(
    16000,
    8000,
    8000,
    16000,
    12000,
    window=150,
    retype=120,
    body=2048,
    rounds=(6, 4, 3, 3, 2, 2),
    sites=16,
    by_the_line=False,
)
# For a server that has refused a request as too long.
CRAMPED = Limits(6000, 3600, 3600, 4800, 6000, window=60, retype=30, body=512, by_the_line=False)

_MEDIUM_BYTES = 3_500_000_000  # some six billion parameters at four bits


def for_file(size: int) -> Limits:
    return MEDIUM if size >= _MEDIUM_BYTES else SMALL


def limits_of(model: object) -> Limits:
    return getattr(model, "limits", SMALL)
