import os

import pytest

from bot.environment import copying
from bot.errors import StubwrightError
from tests.environment.making import lay


def copied(repo):
    target = repo.parent / "copy"
    listing = copying.survey(repo)
    copying.copy(repo, target, listing)
    return target, listing


def test_the_copy_has_no_history_secrets_environments_or_caches(repo):
    kept = [".env.example", ".gitignore", "pkg/_version.py", "pkg/env.py", "venv/tool.py"]
    dropped = [
        *(".git/config", "sub/.git", ".env", "api/.env.local", "prod.env", ".netrc"),
        *("any/pyvenv.cfg", "any/lib/x.py", "conda/conda-meta/history", "target/CACHEDIR.TAG"),
        *("node_modules/a.js", "pkg/__pycache__/a.pyc", "pkg/old.pyc", ".mypy_cache/x"),
    ]
    target, listing = copied(lay(repo, dict.fromkeys(kept + dropped, "pkg/_version.py")))
    assert listing.files == kept
    assert sorted(str(p.relative_to(target)) for p in target.rglob("*") if p.is_file()) == kept


def test_links_stay_inside_the_copy_or_are_left_out(repo, tmp_path):
    lay(repo, {"data/a.txt": "inside"})
    lay(tmp_path / "private", {"key": "outside"})
    (repo / "relative").symlink_to("data/a.txt")
    (repo / "absolute").symlink_to(repo / "data")
    (repo / "file").symlink_to(tmp_path / "private/key")
    (repo / "folder").symlink_to("../private")
    (repo / "loop").symlink_to("loop")
    os.mkfifo(repo / "pipe")
    target, listing = copied(repo)
    assert (target / "relative").read_text() == "inside"
    assert (target / "absolute").resolve() == target / "data"
    assert sorted(listing.omitted) == ["file", "folder"]
    assert sorted(os.listdir(target)) == ["absolute", "data", "loop", "relative"]


def test_bytes_and_the_executable_bit_are_kept_whatever_the_umask(repo):
    lay(repo, {"bin/run": b"\xef\xbb\xbfa\r\n", "private": ""})
    (repo / "bin/run").chmod(0o700)
    (repo / "private").chmod(0o600)
    before = os.umask(0o077)
    try:
        target, _ = copied(repo)
    finally:
        os.umask(before)
    assert (target / "bin/run").read_bytes() == b"\xef\xbb\xbfa\r\n"
    modes = [(target / p).stat().st_mode & 0o777 for p in ("bin", "bin/run", "private")]
    assert modes == [0o755, 0o755, 0o644]


def sparse(folder, count, size):
    folder.mkdir(parents=True)
    for n in range(count):
        with open(folder / str(n), "wb") as file:
            file.truncate(size)


def test_one_large_data_file_is_left_out(repo):
    sparse(repo / "data", 1, copying.MAX_DATA_BYTES + 1)
    assert copying.survey(repo).omitted == ["data/0"]


def test_too_many_bytes_are_refused_with_the_folder_to_blame(repo):
    sparse(repo / "videos", 33, copying.MAX_DATA_BYTES)
    with pytest.raises(StubwrightError, match=r"over 1 GiB.*in videos.*gitignore"):
        copying.survey(repo)
    lay(repo, {".gitignore": "\ufeff/videos/\r\n_version.py\r\n", "_version.py": ""})
    listing = copying.survey(repo)
    assert (listing.files, listing.omitted) == ([".gitignore", "_version.py"], ["videos"])


def test_a_small_repository_is_copied_with_what_git_ignores_but_without_tagged_caches(repo):
    lay(repo, {".gitignore": "generated/", "generated/a.py": "", "target/CACHEDIR.TAG": ""})
    assert copying.survey(repo).files == [".gitignore", "generated/a.py"]


def test_too_many_files_or_levels_are_refused(repo, monkeypatch):
    lay(repo, {"a/" * 70 + "f": ""})
    with pytest.raises(StubwrightError, match="more than 64 deep"):
        copying.survey(repo)
    monkeypatch.setattr(copying, "MAX_ENTRIES", 5)
    sparse(repo.parent / "other/logs", 6, 0)
    with pytest.raises(StubwrightError, match=r"over 5 files.*in logs"):
        copying.survey(repo.parent / "other")


def test_writing_makes_folders_and_none_deletes(repo):
    copying.write(lay(repo, {}), "a/b/c.py", b"1")
    assert (repo / "a/b/c.py").read_bytes() == b"1"
    copying.write(repo, "a/b/c.py", None)
    copying.write(repo, "never/there.py", None)
    assert [p.name for p in repo.rglob("*")] == ["a", "b"]


@pytest.mark.parametrize("path", ["../private/key", "link/key", "", "a\0b", "{private}/key"])
@pytest.mark.parametrize("data", [b"new", None])
def test_writing_never_leaves_the_copy(repo, tmp_path, path, data):
    private = lay(tmp_path / "private", {"key": "old"})
    (lay(repo, {}) / "link").symlink_to(private)
    with pytest.raises(StubwrightError):
        copying.write(repo, path.format(private=private), data)
    assert (private / "key").read_text() == "old"


def test_writing_replaces_a_link_rather_than_its_target(repo):
    (lay(repo, {"real.py": "old"}) / "alias.py").symlink_to("real.py")
    copying.write(repo, "alias.py", b"new")
    assert [(repo / name).read_text() for name in ("real.py", "alias.py")] == ["old", "new"]


def test_writing_a_module_drops_what_was_compiled_from_it(repo):
    stale = ["m.cpython-311-x86_64-linux-gnu.so", "m.so", "__pycache__/m.cpython-311.pyc"]
    others = ["m.json", "m2.so", "__pycache__/n.cpython-311.pyc"]
    copying.write(lay(repo, dict.fromkeys(stale + others, "")), "m.py", b"")
    assert [name for name in stale + others if (repo / name).exists()] == others
