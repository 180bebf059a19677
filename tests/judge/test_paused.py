"""A Python that was started ahead of its run must give what a fresh one gives."""

import time

import pytest

from bot.environment.workspace import Quota
from tests.environment.making import lay, workspace

SHOW = "import decimal, os, sys; print(decimal.__file__, repr(sys.stdin.read()), *os.environ)"


@pytest.fixture
def space(tmp_path):
    with workspace(lay(tmp_path / "repo", {"lib.py": "x = 1"}), "lib.py") as space:
        yield space


def paused(space, code, modules=("decimal",), may_write=True):
    return space.paused(lambda _: ["-c", code], space.root, {}, modules, may_write=may_write)


def plain(space, code):
    with space.scratch() as scratch:
        return space.python(["-c", code], scratch=scratch, limits=Quota(20), cwd=space.root)


@pytest.mark.parametrize("modules", [(), ("decimal",), ("no_such_module", "decimal")])
def test_it_has_the_modules_input_and_variables_of_a_plain_one(space, modules):
    found = space.resume(paused(space, SHOW, modules), 20)

    assert found.status == 0
    assert found.output == plain(space, SHOW).output


def test_a_module_of_the_project_wins_over_one_that_was_imported_early(tmp_path):
    root = lay(tmp_path / "repo", {"lib.py": "", "colorsys.py": "whose = 'ours'"})
    with workspace(root, "lib.py") as space:
        python = paused(space, "import colorsys; print(colorsys.whose)", ["colorsys"])

        assert space.resume(python, 20).output == "ours\n"


def test_it_sees_nothing_that_another_command_wrote_meanwhile(space):
    python = paused(space, "import lib, os; print(lib.x, os.path.exists('left'))")
    spoilt = plain(space, "open('lib.py', 'w').write('x = 2'); open('left', 'w')")

    assert spoilt.status == 0
    assert space.resume(python, 20).output == "1 False\n"


@pytest.mark.parametrize("may_write", [False, True])
def test_what_it_writes_to_the_copy_is_refused_or_undone(space, may_write):
    python = paused(space, "open('lib.py', 'w').write('x = 2')", may_write=may_write)

    assert (space.resume(python, 20).status == 0) == may_write
    assert (space.root / "lib.py").read_text() == "x = 1"


def test_its_time_counts_from_when_it_is_resumed(space):
    quick, endless = paused(space, "print(1)"), paused(space, "while True: pass")

    assert space.resume(endless, 0.5).stopped == "time"
    start = time.monotonic()
    found = space.resume(quick, 20)
    assert found.output == "1\n"
    assert found.seconds <= time.monotonic() - start
