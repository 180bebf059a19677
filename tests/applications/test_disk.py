"""A disk that fails ends the run with one line, and with the work that was finished."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from bot import cli, model
from bot.errors import StubwrightError
from tests.applications.fees import RIGHT, STUB
from tests.scripted import ScriptedModel

SECOND = 'def twice(n):\n    """twice(4) -> 8"""\n    raise NotImplementedError\n'
BODIES = {"fee": [RIGHT], "twice": ["return n * 2"]}


def refusing(number):
    def refuse(path, *_, **__):
        raise OSError(number, os.strerror(number), str(path))

    return refuse


def fill(project, monkeypatch, capsys, scripted):
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(model, "opener", lambda settings: scripted.open)
    monkeypatch.setattr(model, "at_hand", lambda _: None)
    status = cli.main(["fill", "--json"])
    said = capsys.readouterr()
    return status, json.loads(said.out), said.err


def test_a_finished_function_is_kept_when_the_disk_fills(project, monkeypatch, capsys):
    class Filling(ScriptedModel):
        def complete(self, messages, *arguments, **options):
            if "`twice`" in messages[-1].content:
                usage = shutil.disk_usage(project.root)._replace(free=0)
                monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
            return super().complete(messages, *arguments, **options)

    project.write("fees.py", STUB)
    project.write("maths.py", SECOND)
    status, report, _ = fill(project, monkeypatch, capsys, Filling(BODIES))
    assert (status, [task["verdict"] for task in report["tasks"]]) == (2, ["verified", "unsolved"])
    assert "No space left on device. Free some space, or set TMPDIR" in report["stopped"]
    assert RIGHT in project.read("fees.py")


def test_the_code_is_shown_when_the_repository_is_read_only(project, monkeypatch, capsys):
    project.write("fees.py", STUB)
    for name in ("write_bytes", "unlink"):

        def guarded(path, *arguments, plain=getattr(Path, name), **options):  # noqa: B008
            act = refusing(errno.EROFS) if path.is_relative_to(project.root) else plain
            return act(path, *arguments, **options)

        monkeypatch.setattr(Path, name, guarded)
    status, report, errors = fill(project, monkeypatch, capsys, ScriptedModel(BODIES))
    assert (status, report["files"]) == (2, [])
    assert RIGHT in report["tasks"][0]["code"]
    assert "Read-only file system" in errors


def test_a_folder_that_is_too_small_for_the_copy_gets_one_line(project, monkeypatch):
    def fail(*_, **__):
        raise shutil.Error(
            [(f"a{n}", f"b{n}", "[Errno 28] No space left on device") for n in range(999)]
        )

    project.write("fees.py", STUB)
    monkeypatch.setattr(shutil, "copytree", fail)
    with pytest.raises(StubwrightError, match=r"^Cannot use the disk: No space left on device\. F"):
        project.fill(BODIES)
