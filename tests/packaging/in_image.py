"""The main job inside the image. scripts/test-image.sh builds it and runs this file by name."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.environment.making import wheel
from tests.github.standin import GitHub
from tests.github.test_bug_report import FEES, SCRIPT
from tests.github.world import run_pytest
from tests.model.hub import Hub

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
ENGINE, IMAGE, MODEL = (os.environ[name] for name in ("ENGINE", "IMAGE", "IMAGE_MODEL"))
SIGNATURE = '''def initials(name: str) -> str:
    """Return the first letter of each word in the name, in upper case.

    >>> initials("ada lovelace")
    'AL'
    >>> initials("Grace Brewster Hopper")
    'GBH'
    """
'''


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


def in_container(command=(), environ=None, mounts=None):
    """Run `command`, or the entry point, in a new container on the host's network."""
    options = [f"--env={name}={value}" for name, value in (environ or {}).items()]
    options += [f"--volume={outside}:{inside}" for inside, outside in (mounts or {}).items()]
    folder = "/github/workspace" if mounts else "/"
    if ENGINE == "docker":
        options += [f"--entrypoint={word}" for word in command[:1]]
        options += ["--rm", "--network=host", f"--workdir={folder}"]
        return run("docker", "run", *options, IMAGE, *command[1:])
    config = json.loads(run("buildah", "inspect", "--type=image", IMAGE))["OCIv1"]["config"]
    container = run("buildah", "from", "--pull-never", IMAGE)
    try:
        options += [f"--workingdir={folder}", container]
        return run("buildah", "run", *options, "--", *(command or config["Entrypoint"]))
    finally:
        run("buildah", "rm", container)


def run_action(github, event, folder, function="initials"):
    """Start the action as the runner does, and return its outputs."""
    temp = folder / "temp"
    environ = {f"INPUT_{name.upper()}": "" for name in ACTION["inputs"]}
    environ |= github.environ(event, temp, time_limit=900)
    mounts = {
        "/github/runner_temp": temp,
        "/github/workflow": temp,
        "/github/file_commands": temp,
        "/github/home": folder / "home",
        "/github/workspace": folder / "workspace",
        "/var/run/docker.sock": folder / "not-a-socket",
    }
    wheel(temp / "wheels", "inhouse")
    (folder / "home").mkdir()
    (folder / "workspace").mkdir()
    (folder / "not-a-socket").touch()
    with Hub() as model_hub:
        environ |= {
            "CI": "true",
            "HOME": "/github/home",
            "RUNNER_TEMP": "/github/runner_temp",
            "GITHUB_WORKSPACE": "/github/workspace",
            "GITHUB_EVENT_PATH": "/github/workflow/event.json",
            "GITHUB_OUTPUT": "/github/file_commands/output",
            "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
            "ACTIONS_RUNTIME_TOKEN": "runtime-token",
            "HF_ENDPOINT": model_hub.url,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": "/github/runner_temp/wheels",
        }
        log = in_container(environ=environ, mounts=mounts)
    print(log)
    assert model_hub.requests == []
    assert github.token not in log
    assert list((folder / "workspace").iterdir()) == []
    assert function in (temp / "summary").read_text()
    return github.outputs(temp)


@pytest.mark.parametrize("topic", ["pull request", "issue"])
def test_a_label_becomes_a_tested_commit(tmp_path, topic):
    with GitHub(tmp_path / "github", {"names.py": '"""Names."""\n'}) as github:
        if topic == "issue":
            body = f"Please add this to `names.py`:\n\n```python\n{SIGNATURE}```\n"
            number = github.open_issue("Initials of a name", body)
            branch = f"stubwright/issue-{number}"
        else:
            branch = "feature"
            stub = f"import inhouse\n\n\n{SIGNATURE}    raise NotImplementedError\n"
            github.push(branch, {"names.py": stub, "requirements.txt": "inhouse\n"})
            number = github.open_pull(branch)

        outputs = run_action(github, github.label(number), tmp_path)

        (pull,) = github.pulls
        assert json.loads(outputs.pop("report"))["model"] == MODEL
        assert outputs == {
            "verdict": "verified",
            "commit": github.head(branch),
            "pull-request": str(pull.number),
        }
        assert len(github.comments(number)) == 1
        tree = github.export(branch, tmp_path / "tree")
    (tree / "inhouse.py").touch()
    code = "from names import initials; print(initials('alan m turing'))"
    assert run(sys.executable, "-c", code, cwd=tree) == "AMT"
    assert " passed" in run(sys.executable, "-m", "pytest", "--quiet", cwd=tree)


def test_a_bug_report_becomes_a_fix_with_a_regression_test(tmp_path):
    with GitHub(tmp_path / "github", {"fees.py": FEES}) as github:
        number = github.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10, but expected 25.")
        branch = f"stubwright/issue-{number}"

        outputs = run_action(github, github.label(number), tmp_path, "is_adult")

        assert (outputs["verdict"], outputs["commit"]) == ("verified", github.head(branch))
        tree = github.export(branch, tmp_path / "tree")
    code = "from fees import fee; print(fee(17), fee(18))"
    assert run(sys.executable, "-Bc", code, cwd=tree) == "10 25"
    assert run_pytest(tree).returncode == 0
    (tree / "fees.py").write_text(FEES)
    assert "1 failed" in run_pytest(tree).stdout


def test_cover_commits_tests_that_notice_a_change(tmp_path):
    code = "def fine(days: int) -> int:\n    return 18 if days > 9 else days * 2\n"
    with GitHub(tmp_path / "github", {"README.md": "A library.\n"}) as github:
        github.push("feature", {"fines.py": code})
        event = github.comment(github.open_pull("feature"), "/stubwright cover")

        outputs = run_action(github, event, tmp_path, "fine")

        assert outputs["commit"] == github.head("feature")
        tree = github.export("feature", tmp_path / "tree")
    assert (tree / "fines.py").read_text() == code
    assert run_pytest(tree).returncode == 0
    (tree / "fines.py").write_text(code.replace("18", "200"))
    assert " failed" in run_pytest(tree).stdout


def test_the_image_has_git_no_compiler_and_at_most_500_mb_beside_the_model():
    script = """
        du -sxb / | cut -f 1
        du -sxb /opt/stubwright/models | cut -f 1
        for tool in git cc c++ gcc g++ clang as ld cmake; do command -v $tool; done; true
    """
    whole, model, *tools = in_container(["sh", "-c", script]).split()

    rest = int(whole) - int(model)
    print(f"\nThe model: {int(model) / 1e6:.0f} MB. The rest: {rest / 1e6:.0f} MB.")
    assert rest <= 500e6
    assert tools == ["/usr/bin/git"]
