import subprocess

import pytest
from radon.metrics import mi_visit

from bot.report.diff import unified
from bot.report.metrics import measure
from bot.report.words import percentage
from bot.task import FileChange

CODE = "def f(n):\n    if n < 0:\n        return -n\n    return n * 2\n"


def test_the_index_is_radons_and_ignores_comments():
    assert measure(CODE).maintainability == pytest.approx(mi_visit(CODE, False))
    assert measure(CODE.replace(":\n", ':\n    """Doc."""\n    # Why.\n', 1)) == measure(CODE)


def test_code_without_operators_has_no_index():
    assert measure("def f(n):\n    return sorted(n)").maintainability is None


def test_a_nested_function_adds_to_the_complexity():
    assert (
        measure("def f(n):\n    def g():\n        return 1 if n else 2\n    return g").complexity
        == 2
    )


def test_only_everything_is_100_percent():
    assert [percentage(1000, 1), percentage(3, 0), percentage(0, 0)] == [99, 100, None]


def test_git_applies_the_patch(project):
    changes = [
        FileChange("a b/é.py", b"# \xe9\r\nx = 1\r\n\x0cy", b"# \xe9\r\nx = 2\r\n\x0cy = 3"),
        FileChange("tests/__init__.py", None, b""),
        FileChange("tests/test_a.py", None, b"x\n"),
    ]
    project.write(changes[0].path, changes[0].before)
    patch = unified(changes).encode(errors="surrogateescape")
    subprocess.run(["git", "apply"], input=patch, cwd=project.root, check=True)
    assert [project.snapshot()[c.path] for c in changes] == [c.after for c in changes]
