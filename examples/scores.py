"""Sums over the scores of a game."""


def count_passes(scores: list[int], pass_mark: int) -> int:
    """Return how many scores are at least the pass mark."""
    raise NotImplementedError
