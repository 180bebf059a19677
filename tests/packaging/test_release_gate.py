"""The Release workflow's own commands, on real git and the real gate.

Docker and `gh` are stand-ins, and the image's benchmark gives the rows that a test lays out.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.bench import baseline, suites
from bot.progress import Silent
from bot.settings import Settings
from tests.packaging.test_release import git

ROOT = Path(__file__).parents[2]
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())
MODEL = WORKFLOW["env"]["MODEL"]
BASELINE = f"benchmarks/baseline/builtin-{MODEL}.jsonl"
TOOLS = {
    "docker": """
        echo "docker $*" >>"$CALLS"
        [[ $1 == run ]] || exit 0
        while [[ $1 != bench ]]; do shift; done
        [[ $2 == run ]] && exec cp "$ROWS" "${@: -1}"
        exec stubwright "$@"
    """,
    "gh": 'echo "gh $*" >>"$CALLS"',
    "jq": f"echo sha256:{'1' * 64}",
    "make": "",
}


class Release:
    def __init__(self, folder):
        self.folder, self.origin, self.clone = folder, folder / "origin", folder / "clone"
        self.rows = [json.loads(line) for line in (ROOT / BASELINE).read_text().splitlines()]
        git(folder, "init", "--quiet", "--bare", "origin")
        git(folder, "clone", "--quiet", "origin", "clone")
        for path in ("scripts", "benchmarks/baseline"):
            shutil.copytree(ROOT / path, self.clone / path)
        shutil.copy(ROOT / "action.yml", self.clone)
        git(self.clone, "add", ".")
        git(self.clone, "commit", "--message=Start")
        (folder / "bin").mkdir()
        for name, script in TOOLS.items():
            (folder / "bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def run(self):
        """Stops, as GitHub does, at the first step that fails. Returns the last one run."""
        if self.rows:
            (self.folder / "rows").write_text("".join(json.dumps(r) + "\n" for r in self.rows))
        search = [self.folder / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        env = os.environ | {
            **dict.fromkeys(("GITHUB_ACTOR", "GITHUB_SHA", "TOKEN", "GH_TOKEN"), "x"),
            **{name: str(self.folder / name.lower()) for name in ("ROWS", "CALLS")},
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "GITHUB_REPOSITORY": "Acme/stubwright",
            "PATH": os.pathsep.join(map(str, search)),
            "ARCHITECTURE": "amd64",
            "VERSION": "1.2.3",
            "MODEL": MODEL,
        }
        steps = (step for job in ("image", "publish") for step in WORKFLOW["jobs"][job]["steps"])
        for script in (step["run"] for step in steps if "run" in step):
            done = subprocess.run(
                ["bash", "-ec", script], cwd=self.clone, env=env, capture_output=True, text=True
            )
            if done.returncode:
                break
        return done

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    @property
    def has_published(self):
        return bool(git(self.origin, "tag")) or "docker push" in self.read("calls")


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    return Release(tmp_path)


def test_an_image_as_good_as_the_baseline_is_tagged_with_its_figures(release):
    done = release.run()

    assert done.returncode == 0, done.stderr
    assert git(release.origin, "tag").split() == ["v1", "v1.2.3"]
    first, *_, last = release.read("calls").splitlines()
    limit = release.rows[0]["setup"]["time_limit"]
    assert "--network=none" in first
    assert f"bench run --suite builtin --model {MODEL} --time-limit {limit} " in first
    assert last.startswith("gh release create v1.2.3 ")
    assert last.endswith(" figures/benchmark-amd64.jsonl figures/benchmark-amd64.md")
    figures = release.read("clone/figures/benchmark-amd64.md")
    assert figures.startswith("**No regression.**")
    assert "pass@1" in figures


def test_a_worse_image_is_neither_pushed_nor_tagged(release):
    for row in release.rows[::2]:
        row["passed"] = {"base": False}

    done = release.run()

    assert (done.returncode, release.has_published) == (1, False)
    assert "No release: the image is worse than" in done.stderr
    assert release.read("summary").startswith("**Regression** in: right")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda release: release.rows.pop(), "cannot be compared"),
        (lambda release: release.rows.clear(), "did not finish"),
        (lambda release: (release.clone / BASELINE).unlink(), "has no baseline"),
    ],
)
def test_an_image_that_was_not_compared_is_not_released(release, spoil, cause):
    spoil(release)

    done = release.run()

    assert (done.returncode, release.has_published) == (2, False)
    assert cause in done.stderr


def test_nothing_in_the_workflow_goes_on_after_a_refusal():
    image, publish = (WORKFLOW["jobs"][job] for job in ("image", "publish"))
    commands = [step for job in (image, publish) for step in job["steps"] if "run" in step]

    assert "image" in publish["needs"]
    assert not any({"if", "continue-on-error"} & set(part) for part in (image, publish, *commands))


def test_the_committed_baseline_has_the_suites_present_tasks():
    suite = suites.load(suites.Choice("builtin"), ROOT, Settings(), Silent())

    rows = baseline.read(ROOT, "builtin")[BASELINE]

    assert {t: row.task_hash for t, row in rows.items()} == {p.id: p.digest for p in suite.problems}
