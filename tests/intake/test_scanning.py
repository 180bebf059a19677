import difflib

import pytest

from bot import intake
from bot.errors import StubwrightError


def stub(name, doc="Return it."):
    return f'def {name}(x):\n    """{doc}"""\n    raise NotImplementedError\n\n\n'


def names(request):
    return [task.name for task in request.tasks]


def patch(before, after):
    """Hunks without a header, as GitHub sends them."""
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), lineterm="")
    return "\n".join(list(lines)[2:])


def test_only_the_projects_own_files_are_scanned(repo):
    others = [".hidden/a.py", "vendor/a.py", "build/a.py", "env/a.py", "out/a.py", "tests/a.py"]
    repo.write(dict.fromkeys([*others, "pkg/a.py"], stub("f")))
    repo.write({".gitignore": "out/\n", "env/pyvenv.cfg": ""})
    (repo.root / "link.py").symlink_to("pkg/a.py")
    (repo.root / "linked").symlink_to("pkg")
    assert [task.path for task in intake.scan(repo.root).tasks] == ["pkg/a.py"]


def test_a_broken_file_is_reported_and_loses_no_other(repo):
    repo.write({"bad.py": "def f(:\n"})
    request = repo.scan(stub("f"))
    assert names(request) == ["f"]
    assert "bad.py, line 1" in request.skipped[0].reason


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("absent.py", "does not exist"),
        ("notes.txt", "not a Python file"),
        ("OLD.PY", "Rename it"),
        ("../m.py", "outside the repository"),
        ("m.py::g", "Name one of: f"),
    ],
)
def test_a_bad_target_names_its_cause(repo, target, message):
    repo.write({"m.py": stub("f"), "notes.txt": "", "OLD.PY": ""})
    with pytest.raises(StubwrightError, match=message):
        intake.scan(repo.root, [target])


def test_callees_come_first_across_files_and_a_cycle_loses_nothing(repo):
    repo.write({"z.py": stub("net_price")})
    code = stub("bill", "Add `tax` to net_price(x).") + stub("tax", "Uses net_price.")
    code += stub("ping", "Calls pong.") + stub("pong", "Calls ping.")
    assert names(repo.scan(code)) == ["net_price", "tax", "bill", "pong", "ping"]


def test_an_initialiser_comes_before_its_methods(repo):
    method = "    def {}(self):\n        raise NotImplementedError\n"
    code = "class A:\n" + method.format("size") + method.format("__init__")
    assert names(repo.scan(code)) == ["A.__init__", "A.size"]


OLD = stub("old") + "def done(x):\n    y = x\n    return y\n"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (stub("new") + OLD, ["new"]),
        (OLD.replace("Return it", "Return twice it"), ["old"]),
        (OLD.replace("y = x\n    return y", "raise NotImplementedError"), ["done"]),
        (OLD.replace("return y", "return y + 1"), []),
        ("import os\n" + OLD, []),
    ],
)
def test_a_diff_gives_the_stubs_that_it_adds_or_changes(repo, after, expected):
    repo.write({"m.py": after})
    assert names(intake.from_diff(repo.root, {"m.py": patch(OLD, after)})) == expected


def test_removing_a_decorator_makes_a_stub(repo):
    repo.write({"m.py": OLD})
    request = intake.from_diff(repo.root, {"m.py": patch("@overload\n" + OLD, OLD)})
    assert names(request) == ["old"]


def test_a_diff_passes_over_deleted_vendored_and_other_files(repo):
    repo.write({"vendor/a.py": stub("f"), "a.txt": stub("f")})
    request = intake.from_diff(repo.root, dict.fromkeys(["gone.py", "vendor/a.py", "a.txt"]))
    assert (request.tasks, request.skipped) == ((), ())


def test_hunks_are_lines_of_the_new_file():
    assert intake.hunks("@@ -1,2 +1,3 @@\n a\n+b\n c\n@@ -9,1 +9,0 @@\n-d") == [range(1, 4)]


def test_a_line_gives_the_function_around_it(repo):
    repo.write({"m.py": OLD})
    assert intake.function_at(repo.root, "m.py", 7).name == "done"
    assert intake.function_at(repo.root, "m.py", 5) is None
