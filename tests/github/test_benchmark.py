"""The scheduled run. Most tests hand the last job made-up rows, as if shards had uploaded them."""

import json
import shutil

import pytest

from bot import model as models
from bot.bench.rows import Row
from bot.bench.suites import tasks
from bot.github import action
from tests.bench.making import BODIES, DOUBLE, LARGEST, row, write_rows
from tests.github.standin.hub import Event
from tests.github.standin.server import Fault
from tests.scripted import ScriptedModel

MODEL = "smollm2-135m"
BASELINE = f"benchmarks/baseline/builtin-{MODEL}.jsonl"
PROBLEMS = tasks.builtin()


def rows(right, model=MODEL):
    return [row(p.id, n < right, model=model, task_hash=p.digest) for n, p in enumerate(PROBLEMS)]


def text(made):
    return b"".join(one.line() for one in made).decode()


@pytest.fixture
def opened(monkeypatch):
    """The names by which a model was asked for."""
    names = []

    def open_model(spec, progress):
        names.append(spec)
        model = ScriptedModel(BODIES)
        model.name = spec
        return model

    monkeypatch.setattr(models, "open_model", open_model)
    return names


@pytest.fixture
def job(world, hub, tmp_path, opened):
    def start(uploaded=None, name="schedule", branch="main", **inputs):
        if uploaded is not None:
            folder = tmp_path / "workspace/stubwright-rows/77"
            shutil.rmtree(folder, ignore_errors=True)
            for index in range(2):
                write_rows(folder / f"{index + 1}-of-2.jsonl", uploaded[index::2])
        payload = {} if name == "schedule" else {"repository": hub.shapes.repository()}
        environ = hub.environ(Event(name, payload), world.temp, **{"suite": "builtin"} | inputs)
        environ |= {"GITHUB_SHA": hub.head(branch), "GITHUB_REF": f"refs/heads/{branch}"}
        environ |= {"GITHUB_WORKSPACE": str(tmp_path / "workspace")}
        status = action.main(environ, sleep=lambda seconds: None)
        return world.ended(status, "".join(world.capsys.readouterr()), (), [])

    return start


@pytest.fixture
def baseline(hub):
    hub.push("main", {BASELINE: text(rows(15))})


def test_an_equal_run_passes_and_writes_nothing(job, hub, baseline, opened):
    run = job(rows(15))

    assert (run.status, hub.writes, opened) == (0, [], [])
    assert run.summary.startswith("**No regression.**")
    assert "60% (15/25; 41 to 77)" in run.summary


def test_one_issue_follows_a_regression_until_it_ends(job, hub, baseline):
    first = job(rows(9))
    (issue,) = hub.topics.values()

    assert first.status == 1
    assert "::error" in first.log
    assert issue.title == f"Benchmark regression: builtin-{MODEL}"
    listed = [n for n, p in enumerate(PROBLEMS) if p.id in issue.body.replace("\\", "")]
    assert listed == list(range(9, 15))

    assert job(rows(2)).status == 1
    assert (len(hub.topics), issue.state) == (1, "open")
    assert "| Right | 15 | 2 |" in issue.body

    assert job(rows(15)).status == 0
    assert (len(hub.topics), issue.state) == (1, "closed")


def test_a_strangers_copy_of_the_issue_is_left_alone(job, hub, baseline):
    hub.page_size = 1
    job(rows(9))
    copy = hub.topics[hub.open_issue("A copy", hub.topics[1].body, author="sam")]
    before = copy.body

    job(rows(2))

    assert (len(hub.topics), copy.body) == (2, before)
    assert hub.topics[1].body != before


@pytest.mark.parametrize("kind", ["502 before", "502 after"])
def test_a_failed_request_makes_no_second_issue(job, hub, baseline, kind):
    hub.faults.append(Fault(kind, "POST /repos/acme/shop/issues"))

    assert (job(rows(9)).status, len(hub.topics)) == (1, 1)


def test_a_regression_fails_the_job_without_the_right_to_open_issues(job, hub, baseline):
    hub.writable = set()

    run = job(rows(9))

    assert (run.status, hub.topics) == (1, {})
    assert "permissions" in run.log


@pytest.mark.parametrize("other", ["stubwright", "stubwright/baseline"])
def test_a_branch_in_the_way_of_the_baselines_is_named(job, hub, other):
    hub.push(other, {})

    run = job(rows(15))

    assert (run.status, hub.pulls) == (0, [])
    assert f"Rename or delete `{other}`." in run.log
    assert "permissions" not in run.log


def test_a_trial_on_a_branch_is_judged_but_not_tracked(job, hub, baseline):
    hub.push("trial", {"notes.txt": "A trial."})

    assert (job(rows(9), "workflow_dispatch", "trial").status, hub.writes) == (1, [])
    assert (job(rows(9), "workflow_dispatch").status, len(hub.topics)) == (1, 1)


def test_the_first_run_proposes_a_baseline_once(job, hub):
    main = hub.head("main")

    runs = [job(rows(15)), job(rows(3))]

    (pull,) = hub.pulls
    assert [(run.status, run.outputs["pull-request"]) for run in runs] == [(0, "1")] * 2
    assert (hub.head("main"), hub.read(pull.branch, BASELINE)) == (main, text(rows(15)))
    assert [path for _, path, _ in hub.files(pull)] == [BASELINE]
    hub.merge(pull.number)
    assert job(rows(3)).status == 1


def test_a_refused_pull_request_is_opened_by_a_later_run(job, hub):
    hub.actions_may_open_pulls = False
    refused = job(rows(15))
    hub.actions_may_open_pulls = True

    job(rows(16))

    assert refused.status == 0
    assert "not permitted" in refused.log
    assert hub.read(hub.pulls[0].branch, BASELINE) == text(rows(16))


def test_another_model_gets_a_baseline_of_its_own(job, hub, baseline):
    assert job(rows(1, "smollm2-1.7b"), model="smollm2-1.7b").status == 0

    assert [file[1] for file in hub.files(hub.pulls[0])] == [BASELINE.replace("135m", "1-7b")]


def test_a_baseline_of_other_tasks_fails_the_job_and_gets_a_successor(job, hub):
    hub.push("main", {BASELINE: text(rows(15)[1:])})

    run = job(rows(15))

    assert run.status == 2
    assert "do not cover the same tasks" in run.log
    assert hub.read(hub.pulls[0].branch, BASELINE) == text(rows(15))


def test_shards_use_the_baselines_model_and_the_last_job_runs_what_is_left(
    job, hub, tmp_path, opened
):
    suite = "".join(json.dumps(task) + "\n" for task in (DOUBLE, LARGEST))
    digests = {t["task_id"]: tasks.Entry(**t).problem().digest for t in (DOUBLE, LARGEST)}
    old = [row(task, model=MODEL, suite="own.jsonl", task_hash=d) for task, d in digests.items()]
    hub.push("main", {"own.jsonl": suite, "benchmarks/baseline/any-name.jsonl": text(old)})
    write_rows(tmp_path / "workspace/stubwright-rows/76/last-week.jsonl", old)
    inputs = {"suite": "own.jsonl", "strategy": "direct"}

    shard = job(shard="1/2", **inputs)
    uploaded = (tmp_path / "workspace/stubwright-rows/77/1-of-2.jsonl").read_text()
    last = job(**inputs)

    assert (shard.status, Row.model_validate_json(uploaded).task) == (0, "double")
    assert (last.status, set(opened), hub.writes) == (0, {MODEL}, [])
    assert "own.jsonl: 1 of 1 tasks to run" in last.log
    assert "| Right | 2 | 2 |" in last.summary


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"name": "pull_request_target"}, "does not work on pull_request_target"),
        ({"shard": "5/4"}, "I from 1 to N"),
        ({"suite": "absent.jsonl"}, "a .jsonl file in the repository"),
        ({"suite": "../own.jsonl"}, "outside the repository"),
        ({}, "cannot be fetched by that name"),
    ],
)
def test_bad_input_is_refused(job, hub, opened, options, told):
    hub.push("main", {BASELINE: text(rows(15, "mine.gguf"))})

    run = job(**options)

    assert (run.status, hub.calls, opened) == (2, [], [])
    assert told in run.log


def test_the_repo_suite_is_the_jobs_commit(job, hub):
    code = DOUBLE["prompt"] + DOUBLE["canonical_solution"]
    test = "from prices import double\ndef test_it():\n    assert double(5) == 10\n"
    hub.push("main", {"prices.py": code, "test_prices.py": test})

    run = job(suite="repo", model=MODEL, strategy="direct")

    made = hub.read(hub.pulls[0].branch, BASELINE.replace("builtin", "repo"))
    proposed = Row.model_validate_json(made)
    assert (run.status, proposed.task) == (0, "prices.py::double")
    assert (proposed.right, proposed.body) == (True, "return n + n")
