"""Tests for `largest`, written by Stubwright.

Each case is named after the origin of its expected value:

- example: a person gave it.
- predicted: a model predicted it without seeing the code, and the code agreed.
- recorded: the code itself returned it, so it only guards against change.
"""

# stubwright-tests 1: prices.py::largest

from __future__ import annotations

import pytest

from prices import largest


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        pytest.param([1, 3, 2], 3, id="example-docstring-1"),
        pytest.param([4, 9], 9, id="predicted-1"),
        pytest.param([], 0, id="recorded-1"),
    ],
)
def test_largest(items: list[int], expected: object) -> None:
    assert largest(items) == expected
