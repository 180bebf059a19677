"""Questions about the scores of a game."""


def has_tie(scores: list[int]) -> bool:
    """Return whether any score occurs more than once."""
    raise NotImplementedError
