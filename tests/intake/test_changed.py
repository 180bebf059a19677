import pytest

from bot.intake import changed_functions
from bot.source import Source

OLD = '''\
def fee(days):
    """The fee."""
    if days > 3:
        return days * 2
    elif days > 1:
        return 1
    return 0


class Cart:
    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value
'''


def changes(new, old=OLD):
    before = None if old is None else Source("a.py", old.encode())
    found = changed_functions(before, Source("a.py", new.encode()))
    return [(c.function.name, c.before and c.before.lines[0], sorted(c.lines)) for c in found]


@pytest.mark.parametrize(
    "new",
    [
        OLD.replace("The fee.", "What is owed."),
        OLD.replace("return 0", "return (  # nothing\n        0\n    )"),
        "\ufeff" + OLD.replace("\n", "\r\n").replace("    ", "\t"),
        OLD[OLD.index("class") :] + OLD[: OLD.index("class")],
        OLD[: OLD.index("class")],
    ],
)
def test_comments_layout_order_and_removal_change_no_function(new):
    assert changes(new) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("days * 2", "days * 3", ("fee", 1, [4])),
        ("days > 3", "days >= 3", ("fee", 1, [3])),
        ("return 1", "return True", ("fee", 1, [6])),
        ("days * 2", "max(\n            days, 2\n        )", ("fee", 1, [4, 5, 6])),
        ("    elif", "    elif days == 3:\n        return 5\n    elif", ("fee", 1, [5, 6])),
        ("    return 0", "    else:\n        return 0", ("fee", 1, [8])),
        ("    elif days > 1:\n        return 1\n", "", ("fee", 1, [])),
        ("fee(days)", "fee(days=0)", ("fee", 1, [1])),
        ("def fee", "def late_fee", ("late_fee", 1, [1])),
        ("= value", "= int(value)", ("Cart.size", 15, [17])),
        ("class Cart", "def new():\n    return 1\nclass Cart", ("new", None, [10, 11])),
    ],
)
def test_a_change_names_its_function_and_its_statements(old, new, expected):
    assert changes(OLD.replace(old, new)) == [expected]


def test_every_function_of_a_new_file_is_new():
    assert [before for _, before, _ in changes(OLD, None)] == [None] * 3


def test_a_long_chain_and_a_match_are_read():
    old = f"def f(x):\n    match x:\n        case 1:\n            return {'x + ' * 1500}1\n"

    assert changes(old.replace("case 1", "case 2"), old) == [("f", 1, [3])]
