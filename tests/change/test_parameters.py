"""A parameter goes into each way of writing a signature, and into each style of docstring."""

import pytest

from bot.change.parameters import with_parameters
from bot.source import Source
from bot.task import Parameter

STRICT = Parameter("strict", "False", "bool", "Refuses gaps.")


def extended(text):
    return with_parameters(Source("m.py", text.encode()), "f", [STRICT]).data.decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("()", "(strict=False)"),
        ("(a, b=(1))", "(a, b=(1), strict=False)"),
        ("(a: int) -> int", "(a: int, strict: bool = False) -> int"),
        ("(a, /)", "(a, /, strict=False)"),
        ("(*items, key=None)", "(*items, key=None, strict=False)"),
        ("(é=')', n=2**3, **rest)", "(é=')', n=2**3, strict=False, **rest)"),
        ("(\n    a,  # one\n)", "(\n    a,  # one\n    strict=False,\n)"),
        ("(\n    a, b\n)", "(\n    a, b, strict=False\n)"),
        ("(\n    a,\n    **rest,\n)", "(\n    a,\n    strict=False,\n    **rest,\n)"),
        ("(strict=True)", "(strict=True)"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_signature(before, after, newline):
    old, new = (f"@g(1)\ndef f{s}:\n    return 1\n".replace("\n", newline) for s in (before, after))
    assert extended(old) == new


def test_overloads_gain_it_too():
    text = "@overload\ndef f(a: int, b: int = ...{}) -> int: ...\ndef f(a, b=1{}):\n    return a\n"
    assert extended(text.format("", "")) == text.format(", strict: bool = ...", ", strict=False")


@pytest.mark.parametrize(
    "marked",
    [
        "Do it.«\n\n    `strict` refuses gaps.\n    »",
        "Do it.\n\n«    `strict` refuses gaps.\n\n»    >>> f(1)\n    1\n    ",
        "Do it.\n\n«    `strict` refuses gaps.\n\n»"
        "    For a list of numbers, say, like so:\n\n    >>> f(1)\n    ",
        "Do it.\n\n    Args:\n        a (int): One,\n            or two.\n"
        "«        strict (bool): Refuses gaps.\n»\n    Returns:\n        It.\n    ",
        "Do it.\n\n    Args:\n      a: One.\n«      strict: Refuses gaps.\n»    ",
        "Do it.\n\n    :param a: One.\n    :type a: int\n"
        "«    :param strict: Refuses gaps.\n    :type strict: bool\n»    :return: It.\n    ",
        "Do it.\n\n    :param int a: One,\n        or two.\n"
        "«    :param bool strict: Refuses gaps.\n»    ",
        "Do it.\n\n    Parameters\n    ----------\n    a : int\n        One.\n"
        "«    strict : bool, optional\n        Refuses gaps.\n»"
        "\n    Returns\n    -------\n    int\n    ",
    ],
)
def test_the_docstring_gains_what_is_marked(marked):
    old = marked[: marked.index("«")] + marked[marked.index("»") + 1 :]
    new = marked.replace("«", "").replace("»", "")
    text = 'def f(a{}):\n    """{}"""\n    return a\n'
    assert extended(text.format("", old)) == text.format(", strict=False", new)
