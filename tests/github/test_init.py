import subprocess
from pathlib import Path

import pytest
import yaml

from bot.errors import StubwrightError
from bot.github.events import ACTIONS
from bot.github.init import write_templates
from bot.task import Result
from tests.github.world import COMMAND

WORKFLOW = ".github/workflows/stubwright.yml"
FORM = ".github/ISSUE_TEMPLATE/function.yml"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "repository/.git").mkdir(parents=True)
    return tmp_path / "repository"


def init(folder, *options):
    return subprocess.run(
        [COMMAND[0], "init", *options], cwd=folder, capture_output=True, text=True
    )


def test_it_writes_a_workflow_with_least_permissions_a_filter_and_a_group(root):
    (root / "src").mkdir()

    done = init(root / "src")

    assert (done.returncode, done.stderr) == (0, "")
    assert f"Wrote {WORKFLOW}\nWrote {FORM}\nNext:" in done.stdout
    workflow = yaml.safe_load((root / WORKFLOW).read_text())
    (job,) = workflow["jobs"].values()
    assert workflow["permissions"] == {}
    assert job["permissions"] == dict.fromkeys(("contents", "issues", "pull-requests"), "write")
    assert "label.name == 'stubwright'" in job["if"]
    assert "issue.number" in job["concurrency"]["group"]
    assert job["concurrency"]["cancel-in-progress"] is False
    assert job["concurrency"]["queue"] == "max"  # actionlint does not check this key
    events = {name: set(on["types"]) for name, on in workflow[True].items()}  # YAML's `on`
    assert events == {n: types for n, types in ACTIONS.items() if n != "pull_request_target"}


def test_the_workflow_filters_by_the_projects_own_label(root):
    (root / "pyproject.toml").write_text('[tool.stubwright]\nlabel = "bot: #1\'s job"\n')

    done = init(root)

    condition = yaml.safe_load((root / WORKFLOW).read_text())["jobs"]["stubwright"]["if"]
    assert condition.count("'bot: #1''s job'") == 2
    assert "'stubwright'" not in condition
    assert "a label named bot: #1's job" in done.stdout


@pytest.mark.parametrize("options", [(), ("--benchmark",)])
def test_with_an_owner_nothing_is_left_to_edit(root, options):
    done = init(root, "--owner", "4-acme_corp", *options)

    (file,) = root.glob(".github/workflows/*")
    jobs = yaml.safe_load(file.read_text())["jobs"].values()
    used = {step["uses"].partition("@")[0] for job in jobs for step in job["steps"]}
    assert {name for name in used if not name.startswith("actions/")} == {"4-acme_corp/stubwright"}
    assert "OWNER" not in file.read_text() + done.stdout
    assert "Next:\n  1. Commit" in done.stdout
    again = write_templates(root, benchmark=bool(options))
    assert all(line.endswith("is up to date") for line in again)
    assert write_templates(root, benchmark=bool(options), owner="other")[0].startswith("Kept")


@pytest.mark.parametrize(
    "owner", ["", "OWNER", "acme/stubwright", "@acme", "-acme", "a b", "acme\n", "ácme", "a" * 40]
)
def test_a_bad_owner_is_refused_before_anything_is_written(root, owner):
    with pytest.raises(StubwrightError, match="only the name of the GitHub account"):
        write_templates(root, owner=owner)

    assert not (root / ".github").exists()


def test_a_file_that_exists_is_never_changed(root):
    init(root)
    (root / WORKFLOW).write_text("name: Mine\n")
    saved = b"\xef\xbb\xbf" + (root / FORM).read_bytes().replace(b"\n", b"\r\n")
    (root / FORM).write_bytes(saved)

    kept, current = init(root).stdout.splitlines()

    assert kept.startswith(f"Kept {WORKFLOW}")
    assert current == f"{FORM} is up to date"
    assert ((root / WORKFLOW).read_text(), (root / FORM).read_bytes()) == ("name: Mine\n", saved)


@pytest.mark.parametrize("obstacle", ["link", "file"])
def test_what_is_in_the_way_gives_one_message(root, tmp_path, obstacle):
    (tmp_path / "elsewhere").mkdir()
    if obstacle == "link":
        (root / ".github").symlink_to(tmp_path / "elsewhere")
    else:
        (root / ".github").touch()

    done = init(root)

    assert (done.returncode, list((tmp_path / "elsewhere").iterdir())) == (2, [])
    assert ".github" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("blank", [(), ("signature", "file")])
def test_an_issue_made_with_the_form_is_read_whole(root, world, hub, blank):
    init(root)
    answers, sections = {"description": "Add up the seconds and return whole minutes."}, []
    for field in yaml.safe_load((root / FORM).read_text())["body"]:
        shown = field["attributes"]
        text = answers.get(field["id"]) or shown["placeholder"].strip()
        if "render" in shown:
            text = f"```{shown['render']}\n{text}\n```"
        sections += [f"### {shown['label']}", "_No response_" if field["id"] in blank else text]
    number = hub.open_issue("Length of a playlist", "\n\n".join(sections))
    seen = []

    def solve(root, request, *arguments, **options):
        seen.extend(request.tasks)
        return Result(None, "auto")

    world.run_with(solve, hub.label(number))

    (task,) = seen
    assert (task.name, task.path == "src/playlist/length.py") == ("total_minutes", not blank)
    assert list(map(str, task.examples)) == [
        "total_minutes([60, 120]) == 3",
        "total_minutes([-1]) raises ValueError",
    ]


def test_the_benchmark_workflow_is_the_one_that_we_run(root):
    done = init(root, "--benchmark")

    (file,) = (path for path in root.glob(".github/**/*") if path.is_file())
    assert (done.returncode, file.name) == (0, "stubwright-benchmark.yml")
    workflow = yaml.safe_load(file.read_text().replace("OWNER/stubwright@v1", "./"))
    project = Path(__file__).parents[2]
    ours = yaml.safe_load((project / ".github/workflows/benchmark.yml").read_text())
    inputs = yaml.safe_load((project / "action.yml").read_text())["inputs"]
    assert set(workflow[True]) == set(ours[True]) == {"schedule", "workflow_dispatch"}
    assert workflow["jobs"]["shard"]["permissions"] == {"contents": "read"}
    for name, job in workflow["jobs"].items():
        assert job["steps"] == ours["jobs"][name]["steps"][1:]  # ours checks the action out
        (step,) = (step for step in job["steps"] if step["uses"] == "./")
        assert "suite" in step["with"]
        assert step["with"].keys() <= inputs.keys()
