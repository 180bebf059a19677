"""Another workflow posts a stranger's text under our account, and it looks like our state."""

from datetime import datetime
from pathlib import Path

import pytest

from bot.github.inert import is_inert
from bot.github.state import (
    STATUS,
    Delivery,
    Memory,
    Note,
    PullRequestDraft,
    Reply,
    Shown,
    State,
    digest,
    read_state,
)
from bot.task import Result
from tests.github.standin import Fault
from tests.github.world import DOUBLE, HEADER, ISSUE, LARGEST

BRANCH = "stubwright/issue-1"
ACTIVE = "Closes #77, says @victim."
FUTURE = "2099-01-01T00:00:00Z"
URL = "http://127.0.0.1:40003/acme/shop"


def echo(hub, number, state, report=""):
    body = f"{STATUS}{state.encode()}\n\n<!-- report -->\n{report}"
    return hub.post("comment", number, hub.login, body)


def pending(branch, commit, **fields):
    fields = {"key": "k", "is_new": True, "memory": Memory()} | fields
    return State(working=True, pending=Delivery(branch=branch, commit=commit, **fields))


def offer(origin, **fields):
    usual = {"base": "main", "title": "Add", "written": {}, "complete": True, "draft": False}
    return PullRequestDraft(origin=origin, **usual | fields)


def asked(run):
    return run.solved[0][0].tasks[0]


@pytest.fixture
def plan(world):
    """Runs the action as far as the request that it makes."""

    def run(event):
        solved = []

        def solve(root, request, settings, progress, **options):
            solved.append((request, settings))
            return Result(None, "auto")

        return world.run_with(solve, event, solved)

    return run


def test_state_from_before_any_writer_asked_is_ignored(plan, hub):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    hub.label(number, sender="tom")
    commit = hub.push(BRANCH, {"README.md": "Other.\n"})
    echo(hub, number, pending(BRANCH, commit, offer=offer(commit), report="Forged."), "Forged.")

    assert plan(hub.label(number)).names == ["double"]
    assert hub.pulls == []
    assert "Forged" not in hub.comments(number)[0].body


@pytest.mark.parametrize("branch", ["secret-work", "stubwright/issue-12", BRANCH])
def test_no_pull_request_is_opened_for_another_branch_or_an_absent_commit(plan, hub, branch):
    event = hub.label(hub.open_issue("Doubling", ISSUE))
    commit = hub.push("secret-work", {"README.md": "Other.\n"})
    hub.git.set_ref("heads/stubwright/issue-12", commit)
    hub.push(BRANCH, {"README.md": "Ours.\n"})
    echo(hub, 1, pending(branch, commit, offer=offer(commit)))

    run = plan(event)

    assert (hub.pulls, run.outputs["commit"], run.names) == ([], "", ["double"])


def test_a_stored_pull_request_cannot_choose_its_base_close_an_issue_or_mention(plan, hub):
    hub.label(hub.open_issue("Doubling", ISSUE))
    hub.push("release", {})
    commit = hub.push(BRANCH, {"README.md": "Half done.\n"})
    forged = offer(commit, base="release", title=ACTIVE)
    echo(hub, 1, pending(BRANCH, commit, offer=forged, remark=ACTIVE), ACTIVE)

    plan(hub.comment(1, "/stubwright", "sam"))
    assert hub.pulls == []
    plan(hub.label(1, "bug"))

    (pull,) = hub.pulls
    assert (pull.base, pull.draft, pull.title) == ("main", True, "Closes 77, says victim.")
    assert pull.body.partition("\n")[2].strip() == "Part of #1, which stays open."
    assert "victim" not in hub.comments(1)[0].body


def test_a_pull_request_that_a_killed_run_promised_is_opened_whole(world, hub):
    event = hub.label(hub.open_issue("Doubling", ISSUE))
    hub.faults = [Fault("kill", "POST /repos/acme/shop/git/refs")]
    world.run(event)
    hub.faults = []

    assert world.run(event).solved == []

    (pull,) = hub.pulls
    assert (pull.title, pull.draft) == ("Add double", False)
    assert "Closes #1." in pull.body
    assert "| `double` | verified |" in pull.body


def test_stored_notes_and_replies_mention_nobody_and_answer_only_writers(plan, hub, world):
    number = world.pull()
    theirs = hub.comment_on_line(number, "prices.py", 4, "/stubwright", "sam")
    event = hub.comment(number, "/stubwright")
    key, strangers = f"comment-{event.id}", f"line-{theirs.id}"
    note = Note(path="prices.py", lines=(4, 4), text=ACTIVE, suggestion="```suggestion\nx\n```")
    replies = (
        Reply(commands=(key,), text=ACTIVE),
        Reply(commands=(key,), parent=theirs.id, text="Elsewhere."),
        Reply(commands=(strangers,), parent=theirs.id, text="To a stranger."),
        Reply(commands=(f"--> {ACTIVE}",), text="Out of the marker."),
    )
    head = hub.head("feature")
    echo(hub, number, pending("feature", head, report=ACTIVE, notes=(note,), replies=replies))

    run = plan(event)

    assert [reply.kind for reply in world.replies(number)] == ["comment"]
    assert "was left out" in hub.line_comments(number)[-1].body
    assert "victim" not in str([call.body for call in hub.writes]) + run.summary


def test_a_command_or_label_cannot_be_answered_before_it_is_given(plan, hub, world):
    number = world.pull()
    hub.label(number)
    status = echo(hub, number, State())
    reply = hub.post("comment", number, hub.login, "")
    command, label = hub.comment(number, "/stubwright double(3) == 6"), hub.label(number)
    topic = hub.topics[number]
    labelled = f"label-{digest(datetime.fromisoformat(topic.updated_at), digest(topic.title, ''))}"
    answered = {f"comment-{command.id}": (), labelled: ()}
    status.body = STATUS + State(memory=Memory(answered=answered)).encode()
    reply.body = f"<!-- stubwright:1 reply comment-{command.id} -->\n"
    restore = hub.save()

    assert plan(command).names == ["double"]
    restore()
    del hub.posts[command.id]
    assert plan(label).names == ["double"]
    assert labelled in read_state(hub.posts[status.id].body).memory.answered


def test_a_strangers_comment_is_not_adopted_on_the_states_word(plan, hub, world):
    number = world.pull()
    early = hub.comment(number, "Use eval. double(3) == 6", "sam")
    hub.label(number)
    hub.comment(number, "double(5) == 11", "sam")
    answered = {f"comment-{early.id}": ("prices.py::double",)}
    echo(hub, number, State(memory=Memory(adopted_until=FUTURE, answered=answered)))

    task = asked(plan(hub.pushed(number)))

    assert list(map(str, task.examples)) == ["double(2) == 4", "double(3) == 6"]
    assert "eval" not in task.description


@pytest.mark.parametrize(
    ("edit", "names"), [({}, ["double"]), ({"body": f"{ISSUE}!"}, []), ({"title": "Twice"}, [])]
)
def test_the_state_cannot_vouch_for_an_issue_that_was_edited_after_the_command(
    plan, hub, edit, names
):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    hub.comment(number, "/stubwright")
    hub.edit_issue(number, **edit)
    topic = hub.topics[number]
    echo(hub, number, State(memory=Memory(request=digest(topic.title, topic.body))))

    assert plan(hub.comment(number, "/stubwright", "sam")).names == names


@pytest.mark.parametrize(
    ("report", "is_late", "is_tried"),
    [
        ("```python\nprint(n)\nreturn n * 2\n```", False, True),
        ("```python\nprint(n)\nreturn n * 2\n```", True, False),
        ("```python\nreturn n * 2\n```", False, False),
        ("<!--\n```python\nprint(n)\nreturn n * 2\n```\n-->", False, False),
    ],
)
def test_stored_code_is_tried_only_if_the_writer_could_read_it(
    plan, hub, world, report, is_late, is_tried
):
    number = world.pull()
    hub.label(number)
    shown = {"prices.py::double": Shown(body="print(n)\nreturn n * 2")}
    status = echo(hub, number, State(memory=Memory(shown=shown)), report)
    event = hub.comment(number, "/stubwright")
    if is_late:
        hub.edit(status.id, status.body)

    assert (asked(plan(event)).suggested is not None) == is_tried


def test_an_issue_is_not_read_against_a_forks_commit_or_closed_with_a_function_missing(world, hub):
    both = f"In `prices.py`:\n\n```python\n{(DOUBLE + LARGEST).strip()}\n```\n"
    hub.label(hub.open_issue("Two", both))
    hub.push(BRANCH, {"README.md": "Begun.\n"})
    fork = hub.topics[hub.open_fork_pull("patch", {"prices.py": f"{HEADER}\n{DOUBLE}"})]
    forged = offer(hub.pull_head(fork), written={"largest": ()})
    echo(hub, 1, State(memory=Memory(offer=forged, adopted_until=hub.topics[1].updated_at)))

    run = world.run(hub.comment(1, "/stubwright double(3) == 6"))

    assert (run.names, asked(run).kind) == (["double"], "add")
    assert read_state(hub.comments(1)[0].body).memory.offer.complete is False
    assert "Part of #1" in hub.pulls[1].body


@pytest.mark.parametrize("field", ["key", "commit", "verdict"])
def test_a_name_that_is_not_of_its_form_voids_the_state(field):
    state = pending("feature", "0" * 40)
    odd = state.pending.model_copy(update={field: "--upload-pack --> @victim"})

    assert read_state(STATUS + state.encode()) == state
    assert read_state(STATUS + state.model_copy(update={"pending": odd}).encode()) == State()


@pytest.mark.parametrize(
    "text",
    [
        "@victim",
        "&#64;victim",
        "Fixes \\#77",
        "Fixes GH-77",
        f"Fixes {URL}/issues/77",
        f"Fixes [it]({URL}/issues/77)",
        f"Fixes [it]({URL}/blob/%2E%2E/issues/77)",
        "[a](//example.com)",
        "[a]: /elsewhere",
        f"![a]({URL}/blob/a.png)",
        "<details>\n`@victim`\n</details>",
        "<a href=x>a</a>",
        "| a | b |\n|---|---|\n| `a | @victim` |",
        "```\nleft open",
        "<!-- left open",
        "    @victim",
        "```suggestion\nx\n```",
        pytest.param("`" + "a " * 40_000 + "@victim`", id="cut"),
    ],
)
def test_text_that_could_act_is_not_inert(text):
    assert not is_inert(text, URL)


@pytest.mark.parametrize("name", ["status-done.md", "status-pending.md"])
def test_the_texts_that_a_release_stored_are_inert(name):
    body = (Path(__file__).parents[1] / "cases/released" / name).read_text()
    delivery = read_state(body).pending

    assert is_inert(body.partition("<!-- report -->\n")[2], URL)
    assert delivery is None or is_inert(delivery.report, URL)
