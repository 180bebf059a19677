from dataclasses import replace

import pytest

from bot.github.events import parse_event
from bot.task import Caution, Concern, FileChange, Outcome, Result, Verdict
from tests.github.standin import Event
from tests.github.world import DOUBLE, HEADER, ISSUE, LARGEST

FORK = {"prices.py": HEADER + DOUBLE}


@pytest.mark.parametrize("sender", ["sam", "tom", "dependabot[bot]"])
def test_only_a_writer_starts_a_run(world, hub, sender):
    pull, issue = world.pull(), hub.open_issue("Doubling", ISSUE, sender)
    events = [
        hub.label(pull, sender=sender),
        hub.label(issue, sender=sender),
        hub.pushed(pull, sender),
        hub.comment(issue, "/stubwright", sender),
        hub.review(pull, "/stubwright", sender),
        hub.comment_on_line(pull, "prices.py", 4, "/stubwright", sender),
    ]

    for event in events:
        event.payload.get("comment", {})["author_association"] = "OWNER"
        run = world.run(event)
        assert (run.status, run.solved) == (0, [])
        assert "does not have write access" in run.log
    assert hub.writes == []


def test_a_maintainer_counts_as_a_writer(world, hub):
    assert world.run(hub.label(world.pull(), sender="wen")).outputs["commit"]


def test_an_issue_and_a_command_are_read_as_the_event_has_them(world, hub):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    event = hub.comment(number, "/stubwright double(3) == 6")
    hub.topics[number].body = ISSUE.replace("double", "edited")
    hub.edit(event.id, "/stubwright double(3) == 7")

    ((request, _),) = world.run(event).solved

    assert list(map(str, request.tasks[0].examples)) == ["double(2) == 4", "double(3) == 6"]


def test_a_stranger_cannot_have_an_edited_issue_run_under_a_writers_waiting_command(world, hub):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    hub.comment(number, "/stubwright")
    hub.topics[number].body = ISSUE.replace("double", "edited")

    assert world.run(hub.comment(number, "/stubwright", "sam")).solved == []


def test_a_strangers_copy_of_our_marks_is_not_our_state(world, hub):
    number = world.pull()
    event = hub.comment(number, "/stubwright")
    hub.comment(number, f"<!-- stubwright:1 reply comment-{event.id} -->\nDone.", "sam")
    forged = hub.comment(number, "<!-- stubwright:9 status AAAA -->\nDone.", "sam")

    assert world.run(event).outputs["commit"]
    assert hub.posts[forged.id].body.endswith("Done.")


def test_settings_come_from_the_base_branch_and_an_input_wins(world, hub):
    hub.push("main", {"pyproject.toml": '[tool.stubwright]\nlabel = "fill"\nseed = 5\n'})
    hub.push("feature", {"pyproject.toml": '[tool.stubwright]\nseed = 6\nsetup = "true"\n'})
    number, seen = world.pull(), []

    def solve(root, request, settings, progress, **options):
        seen.append((settings.seed, settings.setup, settings.time_limit))
        return Result(None, "auto")

    world.run_with(solve, hub.label(number))
    world.run_with(solve, hub.label(number, "Fill"), time_limit=" 40 ", seed="")

    assert seen == [(5, None, 40)]


@pytest.mark.parametrize(
    ("setting", "message"),
    [('model = "https://example.com/v1"', "is a URL"), ("time-limt = 3", "Did you mean")],
)
def test_a_bad_setting_is_reported_in_the_thread_and_the_log(world, hub, setting, message):
    hub.push("main", {"pyproject.toml": f"[tool.stubwright]\n{setting}\n"})

    run = world.run(hub.label(world.pull()))

    assert (run.status, run.solved) == (2, [])
    assert all(message in text for text in (run.log, run.summary, world.status(1)))


@pytest.mark.parametrize(
    "path",
    [
        ".github/x.py",
        ".GitHub/workflows/x.py",
        "setup.cfg",
        "../x.py",
        "/x.py",
        ".git/x.py",
        "link.py",
        "folder/x.py",
        "prices.py",  # said to be new
    ],
)
def test_whatever_the_pipeline_returns_only_plain_python_files_are_written(world, hub, path):
    links = {"link.py": "prices.py", "folder": ".github"}
    hub.push("feature", links, modes=dict.fromkeys(links, "120000"))

    def solve(root, request, *arguments, **options):
        outcome = Outcome(request.tasks[0], Verdict.VERIFIED, kept=True)
        return Result(None, "auto", (outcome,), changes=(FileChange(path, None, b"x = 1\n"),))

    run = world.run_with(solve, hub.label(world.pull()))

    assert (run.status, world.commits()) == (2, [])
    assert "Refused to change" in world.status(1)
    assert not [call for call in hub.writes if "/git/" in call.path]


def test_a_stub_under_dot_github_is_not_filled(world, hub):
    pull = world.pull(path=".github/tool.py")
    issue = hub.open_issue("Doubling", ISSUE.replace("prices.py", ".github/tool.py"))

    assert [world.run(hub.label(number)).solved for number in (pull, issue)] == [[], []]


def test_the_default_branch_is_never_pushed_to(world, hub):
    hub.git.set_ref("heads/release", hub.head("main"))
    head = hub.push("main", FORK)

    world.run(hub.label(hub.open_pull("main", base="release")))

    assert hub.head("main") == head
    assert "is the default branch" in world.status(1)


@pytest.mark.parametrize("login", ["github-actions[bot]", "maya", "acme-app[bot]"])
def test_our_own_comments_and_commits_start_nothing(world, hub, login):
    hub.login = login
    number = world.pull(HEADER + DOUBLE + LARGEST)
    bodies = {"double": ["return n * 2"], "largest": ["return items[0]"]}
    world.run(hub.label(number), bodies)
    world.run(hub.comment(number, "/stubwright retry", "wen"), bodies)
    ours = [post for post in hub.posts.values() if post.author == login]
    events = [*map(hub.event_for, ours), hub.pushed(number, login), hub.pushed(number)]
    before = world.snapshot()

    runs = [world.run(event) for event in events]

    assert {post.kind for post in ours} == {"comment", "review", "line"}
    assert all(post.body.startswith("<!-- stubwright:") for post in ours)  # the workflow's filter
    assert all((run.status, run.solved) == (0, []) for run in runs)
    assert (world.snapshot(), len(world.statuses(number))) == (before, 1)


def test_under_a_personal_token_our_own_words_never_become_examples(world, hub):
    hub.login = "maya"
    number = world.pull()

    def solve(root, request, *arguments, **options):
        result = world.result(root, request, *arguments, **options)
        caution = Caution(Concern.DOUBT, "`double(5)` should return `11`.")
        doubt = replace(result.outcomes[0], cautions=(caution,))
        return replace(result, outcomes=(doubt,))

    world.run_with(solve, hub.label(number))
    ((request, _),) = world.run(hub.comment(number, "/stubwright double(3) == 6")).solved

    assert "double(5)" in hub.line_comments(number)[0].body
    assert list(map(str, request.tasks[0].examples)) == ["double(2) == 4", "double(3) == 6"]


def test_a_fork_with_a_read_only_token_gets_a_patch_in_the_summary(world, hub):
    hub.writable = set()
    number, base = hub.open_fork_pull("main", FORK), hub.head("main")

    run = world.run(hub.label(number))

    assert (run.status, run.outputs["verdict"], run.outputs["commit"]) == (0, "verified", "")
    assert (hub.head("main"), hub.writes) == (base, [])
    assert "comes from a fork" in run.summary
    assert "+    return n * 2" in run.summary


@pytest.mark.parametrize("writable", [{"pull-requests"}, {"contents"}])
@pytest.mark.parametrize("name", ["pull_request", "pull_request_target", "issue_comment"])
def test_a_forks_code_does_not_run_beside_a_write_token(world, hub, name, writable):
    hub.writable = writable
    number = hub.open_fork_pull("patch", FORK)
    event = hub.comment(number, "/stubwright") if "comment" in name else hub.label(number)

    run = world.run(Event(name, event.payload))

    assert (run.status, run.solved) == (0, [])
    assert f"/stubwright {hub.pull_head(hub.pulls[0])}" in run.summary


def test_a_writer_who_names_a_forks_commit_gets_suggestions(world, hub):
    number = hub.open_fork_pull("main", FORK)
    head, base = hub.pull_head(hub.pulls[0]), hub.head("main")

    run = world.run(hub.comment(number, f"/stubwright {head}"))

    assert (run.names, hub.head("main"), hub.pull_head(hub.pulls[0])) == (["double"], base, head)
    assert "```suggestion\n    return n * 2\n```" in hub.line_comments(number)[0].body


def test_naming_a_commit_approves_that_commit_alone(world, hub):
    number = hub.open_fork_pull("patch", FORK)
    head = hub.pull_head(hub.pulls[0])

    assert world.run(hub.comment(number, f"/stubwright {head[:7]}")).solved == []
    assert world.run(hub.comment(number, f"/stubwright {head}", "sam")).solved == []
    assert world.run(hub.comment(number, "/stubwright")).solved == []

    event = hub.comment(number, f"/stubwright {head}")
    newer = hub.push_to_fork(number, {"conftest.py": "print('new')\n"})

    assert world.run(event).solved == []
    assert newer in world.replies(number)[-1].body


def test_a_pull_request_from_a_deleted_fork_is_a_forks(world, hub):
    event = hub.label(world.pull())
    assert not parse_event(event.name, event.payload).topic.from_fork

    event.payload["pull_request"]["head"]["repo"] = None

    assert parse_event(event.name, event.payload).topic.from_fork
