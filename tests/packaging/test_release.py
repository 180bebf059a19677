import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
OLD, NEW = (f"example.test/acme/stubwright@sha256:{digit * 64}" for digit in "12")


def git(folder, *arguments):
    identity = ["-c", "user.name=Maya", "-c", "user.email=maya@example.test"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "origin")
    shutil.copy(ROOT / "action.yml", tmp_path / "origin")
    git(tmp_path / "origin", "add", ".")
    git(tmp_path / "origin", "commit", "--message=Start")
    return tmp_path / "origin"


def release(origin, version, image):
    clone = origin.with_name("clone")
    shutil.rmtree(clone, ignore_errors=True)
    git(origin, "clone", "--quiet", ".", clone)
    return subprocess.run([ROOT / "scripts/tag-release.sh", version, image], cwd=clone).returncode


def image_at(origin, ref):
    return yaml.safe_load(git(origin, "show", f"{ref}:action.yml"))["runs"]["image"]


def test_a_release_tag_pulls_its_image_and_main_still_builds(origin):
    assert release(origin, "1.2.3", OLD) == release(origin, "1.3.0", NEW) == 0

    assert image_at(origin, "v1.2.3") == f"docker://{OLD}"
    assert image_at(origin, "v1.3.0") == image_at(origin, "v1") == f"docker://{NEW}"
    assert image_at(origin, "main") == "Dockerfile"


@pytest.mark.parametrize(
    ("version", "image"), [("1.2.3", NEW), ("1.3", NEW), ("1.3.0", "example.test/acme/x@null")]
)
def test_a_used_version_or_a_bad_argument_moves_no_tag(origin, version, image):
    release(origin, "1.2.3", OLD)
    tags = git(origin, "show-ref", "--tags")

    assert release(origin, version, image) != 0
    assert git(origin, "show-ref", "--tags") == tags
