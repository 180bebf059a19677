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


def run_action(github, event, folder):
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
    assert "initials" in (temp / "summary").read_text()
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
