import signal
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.task import Completion
from tests.github.standin import Fault
from tests.github.world import DOUBLE, HEADER, ISSUE, LARGEST, RIGHT, run_pytest
from tests.scripted import ScriptedModel

MOVE_REF = "PATCH /repos/acme/shop/git/refs"
PATCH = "+    return n * 2"


def test_a_branch_that_moved_is_tested_again_and_committed_on(world, hub, tmp_path):
    number, model, theirs = world.pull(), ScriptedModel(RIGHT), []
    text = f"{HEADER}\nRATE = 2\n{DOUBLE}"

    run = world.run(
        hub.label(number),
        model=model,
        during=lambda: theirs.append(hub.push("feature", {"prices.py": text})),
    )

    assert (len(run.solved), model.opened) == (2, 1)
    assert [hub.git.text("rev-parse", "feature^@")] == theirs
    filled = text.replace("raise NotImplementedError", "return n * 2")
    assert hub.read("feature", "prices.py") == filled
    assert hub.line_comments(number)[0].line == world.line_of("def double")
    assert run_pytest(hub.export("feature", tmp_path / "after")).returncode == 0


def test_code_that_fails_on_the_new_head_is_not_committed(world, hub):
    test = "from prices import double\n\ndef test_negative():\n    assert double(-1) == 0\n"

    run = world.run(
        hub.label(world.pull()), during=lambda: hub.push("feature", {"test_prices.py": test})
    )

    assert (run.outputs["verdict"], world.commits()) == ("unsolved", [])


def test_a_function_that_a_person_wrote_during_the_run_stays_theirs(world, hub):
    text = (HEADER + DOUBLE).replace("raise NotImplementedError", "return n + n")

    world.run(hub.label(world.pull()), during=lambda: hub.push("feature", {"prices.py": text}))

    assert (hub.read("feature", "prices.py"), world.commits()) == (text, [])
    assert "someone changed it during the run" in world.status(1)


def test_a_push_just_before_the_ref_moves_is_not_lost(world, hub):
    number = world.pull()
    hub.before[MOVE_REF] = [lambda: hub.push("feature", {"README.md": "Late.\n"})]

    world.run(hub.label(number))

    assert (hub.read("feature", "README.md"), len(world.commits())) == ("Late.\n", 1)


def test_a_commit_that_was_dropped_during_the_run_does_not_come_back(world, hub):
    number = world.pull()
    earlier = hub.head("feature")
    hub.push("feature", {"oops.txt": "A mistake.\n"})

    world.run(hub.label(number), during=lambda: hub.git.set_ref("heads/feature", earlier))

    assert hub.git.text("rev-parse", "feature^@") == earlier


def test_a_branch_that_keeps_moving_gets_a_patch(world, hub):
    number = world.pull()
    hub.before[MOVE_REF] = [lambda: hub.push("feature", {})] * 3

    run = world.run(hub.label(number))

    assert (run.status, world.commits()) == (0, [])
    assert "moved during the run" in world.status(number)
    assert PATCH in world.status(number)
    assert world.run(hub.pushed(number)).outputs["commit"]


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (403, {"Retry-After": "7"}, 7),
        (429, {}, 60),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, 1),
    ],
)
def test_a_rate_limit_is_waited_for(world, hub, status, headers, wait):
    hub.faults = [Fault("rate limit", MOVE_REF, status=status, headers=headers)]

    run = world.run(hub.label(world.pull()))

    assert (run.status, run.sleeps, len(world.commits())) == (0, [wait], 1)


def test_a_rate_limit_of_an_hour_is_not_waited_for_and_the_patch_is_kept(world, hub):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3600)}
    hub.faults = [Fault("rate limit", "/git/blobs", headers=headers)]
    event = hub.label(world.pull())

    run = world.run(event)

    assert (run.status, run.sleeps) == (2, [])
    for text in (run.summary, world.status(1)):
        assert "rate limit" in text
        assert PATCH in text
    assert world.run(event).outputs["commit"]


def test_a_fetch_is_retried_and_then_names_the_permission(world, hub):
    event = hub.label(world.pull())
    hub.faults = [Fault("502 before", "/info/refs", times=5)]

    assert world.run(event).status == 2
    assert "`contents: read`" in world.status(1)
    assert world.run(event).outputs["commit"]


def test_a_protected_branch_gets_a_side_branch_and_a_compare_link(world, hub):
    hub.protected = ["feature"]
    number = world.pull()

    runs = [world.run(hub.label(number)), world.run(hub.comment(number, "/stubwright"))]

    (side,) = hub.git.text("branch", "--list", "--format=%(refname:short)", "stubwright/*").split()
    assert ([run.status for run in runs], world.commits()) == ([0, 0], [])
    assert "return n * 2" in hub.read(side, "prices.py")
    assert f"/compare/feature...{side}" in world.status(number)
    assert "Settings → Rules" in world.status(number)


def test_an_issue_whose_branch_may_not_be_created_gets_a_patch(world, hub):
    hub.push("stubwright/issue-10", {})  # which is in nobody's way
    hub.protected = [".*"]

    run = world.run(hub.label(hub.open_issue("Doubling", ISSUE)))

    assert (run.status, hub.pulls) == (0, [])
    assert PATCH in world.status(1)
    assert "Settings → Rules" in world.status(1)


@pytest.mark.parametrize("other", ["stubwright", "stubwright/issue-1/notes"])
def test_a_branch_whose_name_is_in_the_way_is_named_and_no_rule_is_blamed(world, hub, other):
    hub.push(other, {})
    hub.push("stubwright-old", {})

    run = world.run(hub.label(hub.open_issue("Doubling", ISSUE)))

    assert (run.status, hub.pulls) == (0, [])
    assert PATCH in world.status(1)
    for text in (world.status(1), run.summary, run.log):
        assert f"Rename or delete `{other}`." in text
        assert "rule" not in text

    hub.git.git("update-ref", "-d", f"refs/heads/{other}")
    assert world.run(hub.comment(1, "/stubwright")).outputs["pull-request"] == "2"


def test_a_branch_in_the_way_of_the_side_branch_is_named_beside_the_rule(world, hub):
    hub.protected = ["feature"]
    hub.push("stubwright", {})

    world.run(hub.label(world.pull()))

    assert "Settings → Rules" in world.status(1)
    assert "Rename or delete `stubwright`." in world.status(1)


def test_a_pull_request_that_is_closed_during_the_run_gets_a_patch(world, hub):
    number = world.pull()

    world.run(hub.label(number), during=lambda: setattr(hub.pulls[0], "state", "closed"))

    assert (world.commits(), hub.reviews(number)) == ([], [])
    assert PATCH in world.status(number)

    assert world.run(hub.comment(number, "/stubwright")).solved == []
    assert "Reopen it" in world.replies(number)[0].body
    assert PATCH in world.status(number)


@pytest.mark.parametrize(
    ("topic", "missing", "commits"),
    [
        ("pull request", "contents", 0),
        ("pull request", "pull-requests", 1),
        ("issue", "contents", 0),
        ("issue", "pull-requests", 1),
        ("issue", "issues", 1),
    ],
)
def test_a_missing_permission_is_named_and_the_work_is_kept(world, hub, topic, missing, commits):
    hub.writable.remove(missing)
    number = hub.open_issue("Doubling", ISSUE) if topic == "issue" else world.pull()

    run = world.run(hub.label(number))

    branch = "stubwright/issue-1" if topic == "issue" else "feature"
    assert (run.status, len(world.commits(branch))) == (0, commits)
    assert f"`{missing}: write`" in run.summary
    assert "::warning" in run.log
    assert (hub.head(branch) if commits else PATCH) in run.summary


def test_a_status_comment_that_is_deleted_during_the_run_is_posted_again(world, hub):
    number = world.pull()

    world.run(hub.label(number), during=hub.posts.clear)

    assert "verified" in world.status(number)


def test_a_fault_of_our_own_leaves_no_working_comment(world, hub):
    world.expected = "Traceback"

    run = world.run_with(lambda *arguments, **options: 1 / 0, hub.label(world.pull()))

    assert run.status == 2
    assert "A fault in Stubwright" in world.status(1)


def test_at_the_total_time_limit_what_is_finished_is_published(world, hub, monkeypatch):
    number, clock, skipped = world.pull(HEADER + DOUBLE + LARGEST), time.monotonic, []

    class Slow(ScriptedModel):
        def complete(self, messages, *arguments, **options):
            if "`largest`" in messages[-1].content:
                skipped.append(2000)
                return Completion((), 0)
            return super().complete(messages, *arguments, **options)

    monkeypatch.setattr(
        "bot.budget.time", SimpleNamespace(monotonic=lambda: clock() + sum(skipped))
    )

    run = world.run(hub.label(number), model=Slow(RIGHT))

    assert (run.status, run.outputs["verdict"]) == (0, "unsolved")
    assert world.commits()[0].startswith("Implement double\n")
    assert "working" not in world.status(number)


def start_with_engine(world, event, fate):
    """Start the command as a process, with tests/github/engine.py in place of llama.cpp."""
    file = world.folder / "stand-in.gguf"
    file.write_text(f"GGUF {fate}")
    program = f"""if True:
        import sys
        from bot import cli
        from bot.model import child
        sys.path.append({str(Path(__file__).parents[2])!r})
        child.WORKER = ("-m", "tests.github.engine")
        sys.exit(cli.main(["action"]))
    """
    return world.start(event, (sys.executable, "-c", program), model=file)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_cancelled_job_publishes_what_is_finished(world, hub, name):
    event = hub.label(world.pull(HEADER + DOUBLE + LARGEST))
    process = start_with_engine(world, event, "stall writing")
    while process.poll() is None and not (world.folder / "stalled").exists():
        time.sleep(0.02)

    process.send_signal(getattr(signal, name))
    run = world.finish(process)

    assert (run.status, run.outputs["commit"]) == (0, hub.head("feature"))
    assert world.commits()[0].startswith("Implement double\n")
    assert "cancelled" in world.status(1)
    assert "working" not in world.status(1)
    assert world.run(event).names == ["largest"]


@pytest.mark.parametrize(
    ("call", "commits"), [("GET /repos/acme/shop/pulls/1/files", 0), (MOVE_REF, 1)]
)
def test_a_signal_ends_planning_at_once_but_lets_publishing_finish(world, hub, call, commits):
    event = hub.label(world.pull())
    hub.before[call] = [lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)]

    run = world.run(event)

    assert (run.status, len(world.commits()), len(hub.reviews(1))) == (0, commits, commits)
    assert ("verified" if commits else "cancelled") in world.status(1)


@pytest.mark.parametrize(
    ("fate", "cause", "commits"),
    [
        ("SIGILL loading", "built for another processor", 0),
        ("SIGKILL loading", "ran out of memory", 0),
        ("SIGKILL writing", "ran out of memory", 1),
    ],
)
def test_a_dead_engine_has_a_cause_and_finished_work_is_kept(world, hub, fate, cause, commits):
    event = hub.label(world.pull(HEADER + DOUBLE + LARGEST))

    run = world.finish(start_with_engine(world, event, fate))

    assert (run.status, len(world.commits())) == (2, commits)
    assert all(cause in text for text in (run.log, run.summary, world.status(1)))
    assert "working" not in world.status(1)


def test_the_next_event_clears_the_working_comment_of_a_killed_run(world, hub):
    number = world.pull()
    hub.faults = [Fault("kill", "POST /repos/acme/shop/issues/1/comments")]
    world.run(hub.label(number))
    hub.faults = []
    assert "working" in world.status(number)

    hub.topics[number].labels = []  # or else the next event would answer that label
    world.run(hub.label(number, "bug"))

    assert "ended without a result" in world.status(number)
