import pytest

from bot.change.write import write_changes
from bot.errors import StubwrightError
from bot.task import FileChange


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (FileChange("b.py", b"as it was read", b"new"), "b.py was edited during the run"),
        (FileChange("b.py", None, b"new"), "b.py was edited during the run"),
        (FileChange("link/c.py", None, b"new"), "symbolic link"),
        (FileChange("../c.py", None, b"new"), "outside the repository"),
        (FileChange("b.py/c.py", None, b"new"), "Cannot read b.py/c.py"),
    ],
)
def test_nothing_is_written_unless_everything_can_be(project, tmp_path, last, message):
    project.write("a.py", "old")
    project.write("b.py", "edited")
    (project.root / "link").symlink_to(tmp_path)
    before = project.snapshot()
    changes = [FileChange("a.py", b"old", b"new"), FileChange("new/a.py", None, b"new"), last]
    with pytest.raises(StubwrightError, match=message):
        write_changes(project.root, changes)
    assert project.snapshot() == before
    assert not (tmp_path / "c.py").exists()
