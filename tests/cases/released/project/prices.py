"""Prices."""


def largest(items: list[int]) -> int:
    """Return the largest item.

    >>> largest([1, 3, 2])
    3
    """
    if not items:
        return 0
    return max(items)


def double(n: int) -> int:
    """Return twice n.

    >>> double(2)
    4
    """
    raise NotImplementedError
