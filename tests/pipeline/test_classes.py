"""A class is written a method at a time, and accepted whole or not at all."""

import pytest

from bot.report.markdown import summary
from bot.task import Verdict

STACK = '''
    class Stack:
        """Last in, first out.

        >>> s = Stack()
        >>> s.push(1)
        >>> s.push(2)
        >>> s.pop()
        2
        >>> len(s)
        1
        """

        def __init__(self):
            raise NotImplementedError

        def push(self, item):
            raise NotImplementedError

        def pop(self):
            raise NotImplementedError

        def __len__(self):
            raise NotImplementedError
'''
RIGHT = {
    "__init__": ["self.items = []"],
    "push": ["self.items.append(item)"],
    "pop": ["return self.items.pop()"],
    "__len__": ["return len(self.items)"],
}
DOCTEST = STACK[STACK.index('        """Last') : STACK.index("\n        def __init__")]
ON_A_METHOD = STACK.replace(DOCTEST, "").replace(
    "def pop(self):\n", "def pop(self):\n" + DOCTEST.replace("        ", "            ")
)


def verdicts(result):
    return {outcome.task.short_name: outcome.verdict for outcome in result.outcomes}


def asked(project, name):
    return [p for p in project.model.prompts if f"Implement `{name}`" in p or f"Fix `{name}`" in p]


@pytest.mark.parametrize("source", [STACK, ON_A_METHOD], ids=["on the class", "on a method"])
def test_four_stubs_under_one_doctest_are_verified(project, source):
    project.write("m.py", source)

    result = project.fill(RIGHT)

    assert verdicts(result) == dict.fromkeys(RIGHT, Verdict.VERIFIED)
    assert "2 passed" in project.pytest().stdout
    assert project.run("-m", "doctest", "m.py").returncode == 0
    assert "Implement `__init__`" in project.model.prompts[0]
    assert "self.items.append(item)" in asked(project, "pop")[0]
    assert "s.pop() == 2" in asked(project, "push")[0] or source == ON_A_METHOD


def test_with_one_wrong_method_nothing_is_written(project):
    project.write("m.py", STACK)

    result = project.fill(RIGHT | {"pop": ["return self.items.pop(0)"]})

    assert (set(verdicts(result).values()), result.changes) == ({Verdict.UNSOLVED}, ())
    assert [o.task.name for o in result.outcomes if o.question] == ["Stack.pop"]
    assert summary(result).count("one change with `Stack.pop`") == 3


def test_a_failure_picks_the_method_that_is_written_again(project):
    project.write("m.py", STACK)

    result = project.fill(RIGHT | {"push": ["self.stack.append(item)", *RIGHT["push"]]})

    assert result.verdict is Verdict.VERIFIED
    assert [len(asked(project, name)) for name in RIGHT] == [1, 2, 1, 1]


def test_a_method_that_drops_its_argument_is_suspected_before_the_one_that_crashes(project):
    project.write("m.py", STACK.replace("s.pop()\n        2", "s.pop() + 1\n        3"))
    bodies = {"push": ["self.items.append(None)", *RIGHT["push"]]}

    result = project.fill(RIGHT | bodies | {"pop": ["return int(self.items.pop())"]})

    assert result.verdict is Verdict.VERIFIED
    assert [len(asked(project, name)) for name in RIGHT] == [1, 2, 1, 1]


def test_two_wrong_methods_under_one_check_are_found_together(project):
    project.write(
        "m.py",
        STACK.replace(
            ">>> s.pop()\n        2\n        >>> len(s)\n        1",
            ">>> s.pop() * 10 + len(s)\n        21",
        ),
    )
    wrong = {"pop": ["return self.items.pop(0)"], "__len__": ["return len(self.items) + 2"]}

    result = project.fill({name: [*wrong.get(name, []), *RIGHT[name]] for name in RIGHT})

    assert result.verdict is Verdict.VERIFIED


def test_no_time_goes_to_methods_while_the_constructor_is_unsolved(project):
    project.write(
        "m.py", STACK + "\n        def peek(self):\n            raise NotImplementedError\n"
    )

    result = project.fill(RIGHT | {"__init__": ["self.items = self.other"]})

    assert set(verdicts(result).values()) == {Verdict.UNSOLVED}
    assert len(asked(project, "__init__")) == len(project.model.prompts)
    assert "`Stack.__init__` is still a stub" in result.outcomes[-1].reason


def test_a_method_that_no_shared_check_reaches_lands_apart(project):
    project.write(
        "m.py", STACK + "\n        def __str__(self):\n            raise NotImplementedError\n"
    )

    result = project.fill(RIGHT | {"__str__": ["return str(self.items)"]})

    assert verdicts(result) == dict.fromkeys(RIGHT, Verdict.VERIFIED) | {"__str__": "unsolved"}
    assert project.read("m.py").count("NotImplementedError") == 1


def test_the_projects_tests_bind_the_methods_too(project):
    project.write("m.py", STACK.replace(DOCTEST, ""))
    test = "s = Stack()\n    s.push(4)\n    assert len(s) == 1\n    assert s.pop() == 4"
    project.write("test_m.py", f"from m import Stack\n\ndef test_it():\n    {test}\n")

    assert project.fill(RIGHT | {"pop": ["return self.items"]}).changes == ()
    assert verdicts(project.fill(RIGHT)) == dict.fromkeys(RIGHT, Verdict.VERIFIED)


def test_a_published_strategy_writes_a_class(project):
    project.write("m.py", STACK)
    assert project.fill(RIGHT, strategy="direct").verdict is Verdict.VERIFIED


def test_a_class_that_an_issue_asks_for(project):
    call = "if value % self.n:\n    raise ValueError(value)\nreturn value"
    request = project.report("newclass")
    value = request.tasks[1].definition.partition(", ")[2].partition(":")[0]
    step = request.tasks[0].definition.partition(", ")[2].partition(":")[0]
    bodies = {"__init__": [f"self.n = {step}"], "__call__": [call.replace("value", value)]}

    assert project.fill(bodies | {"__call__": [f"return {value}"]}, request=request).changes == ()
    assert project.fill(bodies, request=request).verdict is Verdict.VERIFIED
    assert project.passes_check("newclass")
    assert "2 passed" in project.pytest().stdout


BOX = "Add a dataclass `Box(width: int, height: int = 1)` to `shapes.py`.\n\n`Box(2).height` is 1\n"


def test_a_dataclass_with_a_property_and_an_operator(project):
    body = BOX + "\n`Box(2, 3).area` -> 6\n\n`Box(1, 2) + Box(3, 4)` -> `Box(4, 6)`"
    add = "return Box(self.width + other.width, self.height + other.height)"

    result = project.fill(
        {"area": ["return self.width * self.height"], "__add__": [add]},
        request=project.issue("Boxes", body),
    )

    assert verdicts(result) == {"__add__": Verdict.VERIFIED, "area": Verdict.VERIFIED}
    assert project.read("shapes.py").startswith("from dataclasses import dataclass\n\n\n@dataclass")
    assert project.pytest().returncode == 0


def test_a_class_without_methods_needs_no_answer(project):
    result = project.fill({}, request=project.issue("Boxes", BOX))

    assert (verdicts(result), project.model.prompts) == ({"Box": Verdict.VERIFIED}, [])
    assert "1 passed" in project.pytest().stdout


TALLY = """
    Please add this class to `tally.py`:

    ```python
    class Tally:
        def __init__(self):
            self.seen = Counter()  # by word

        def add(self, word):
            self.seen[word] += 1

        def top(self):
            raise NotImplementedError
    ```

    ```python
    t = Tally()
    t.add("a")
    assert t.top() == "a"
    ```
"""


def test_a_pasted_class_keeps_its_finished_methods(project):
    bodies = {"top": ["return self.seen.most_common(1)[0][0]"]}

    result = project.fill(bodies, request=project.issue("Count words", TALLY))

    assert result.verdict is Verdict.VERIFIED
    assert "self.seen = Counter()  # by word" in project.read("tally.py")
    assert not asked(project, "add")
    assert project.pytest().returncode == 0


def test_comparisons_count_as_checks_of_their_special_methods(project):
    body = "Add a class `Pair(a, b)` to `m.py`.\n\n```python\n"
    body += "assert Pair(1, 2).swapped() == Pair(2, 1)\nassert 2 in Pair(1, 2)\n```"
    bodies = {
        "__init__": ["self.a, self.b = a, b"],
        "swapped": ["return self", "return Pair(self.b, self.a)"],
        "__eq__": ["return (self.a, self.b) == (other.a, other.b)"],
        "__contains__": ["return item in (self.a, self.b)"],
    }

    result = project.fill(bodies, request=project.issue("Pairs", body))

    assert verdicts(result) == dict.fromkeys(bodies, Verdict.VERIFIED)
    assert "2 passed" in project.pytest().stdout
