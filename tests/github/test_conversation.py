import json
import re

import pytest

from bot.github.commands import read_command
from bot.github.payloads import Comment
from tests.github.world import (
    AGREEING,
    BARE,
    DOUBLE,
    HEADER,
    HELPER,
    ISSUE,
    LARGEST,
    PREDICTED,
    RIGHT,
    run_pytest,
)
from tests.scripted import ScriptedModel

EMPTY = "/stubwright largest([]) should return -1"
WITH_DEFAULT = {"largest": ["return max(items, default=-1)"]}
WRONG = {"double": ["return n + 1"]}


def command(body):
    user = {"login": "maya"}
    return read_command(Comment(id=1, body=body, user=user, html_url=""))


@pytest.mark.parametrize(
    ("body", "text", "retry"),
    [
        ("/stubwright", "", False),
        ("/Stubwright: f(1) == 2", "f(1) == 2", False),
        ("Thanks!\r\n\r\n/stubwright retry\r\n", "Thanks!", True),
        ("\ufeff/stubwright retry, f(1) == 2", "f(1) == 2", True),
        ("/stubwright retry(3) == 3", "retry(3) == 3", False),
        ("/stubwright retry should return 3", "retry should return 3", False),
        ("> f(1) == 9\n\n/stubwright f(1) == 2", "f(1) == 2", False),
        ("/stubwright\n>>> f(1)\n2", ">>> f(1)\n2", False),
    ],
)
def test_a_command_starts_a_line(body, text, retry):
    assert (command(body).text, command(body).retry) == (text, retry)


@pytest.mark.parametrize(
    "body",
    [
        "Try /stubwright here",
        "/stubwrights",
        "/stubwright/docs",
        "`/stubwright retry`",
        "> /stubwright retry",
        "```\n/stubwright retry\n```",
        "Like this:\n\n    /stubwright retry",
        "<!--\n/stubwright\n-->",
    ],
)
def test_a_mention_a_quote_or_a_code_sample_is_no_command(body):
    assert command(body) is None


@pytest.mark.parametrize("place", ["comment", "review", "line", "reply to our note"])
def test_an_example_in_a_command_becomes_a_check_and_a_test(world, hub, tmp_path, place):
    number = world.filled_pull()
    line = world.line_of("return max")
    event = {
        "comment": lambda: hub.comment(number, EMPTY),
        "review": lambda: hub.review(number, EMPTY),
        "line": lambda: hub.comment_on_line(number, "prices.py", line, EMPTY),
        "reply to our note": lambda: hub.reply(hub.line_comments(number)[0].id, EMPTY),
    }[place]()

    run = world.run(event, WITH_DEFAULT)

    assert (run.outputs["verdict"], len(world.commits())) == ("verified", 2)
    assert world.commits()[1].startswith("Revise largest\n")
    assert "largest([]) == -1" in world.tests()
    assert "largest([1, 3, 2]) == 3" in world.tests()
    (reply,) = world.replies(number)
    assert hub.head("feature") in reply.body
    if place == "comment":
        assert run_pytest(hub.export("feature", tmp_path / "after")).returncode == 0
    elif place != "review":
        assert reply.reply_to == (hub.posts[event.id].reply_to or event.id)

    before = world.snapshot()
    assert (world.run(event).solved, world.snapshot()) == ([], before)


def test_a_command_on_an_issue_needs_no_label_and_a_later_one_revises_its_branch(world, hub):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    world.run(hub.comment(number, "/stubwright"))

    event = hub.comment(number, "/stubwright double(-1) should return 0")
    world.run(event, {"double": ["return max(n, 0) * 2"]})

    (pull,) = hub.pulls
    assert len(world.commits(pull.branch)) == 2
    assert "double(-1) == 0" in world.tests(pull.branch)
    assert "double(2) == 4" in world.tests(pull.branch)
    assert hub.head(pull.branch) in world.replies(number)[0].body


def test_a_command_on_a_line_means_that_function_though_the_line_has_moved(world, hub):
    number = world.pull(HEADER + LARGEST + DOUBLE)
    event = hub.comment_on_line(number, "prices.py", world.line_of("def double"), "/stubwright")
    hub.push("feature", {"prices.py": HEADER + DOUBLE + LARGEST})

    assert world.run(event).names == ["double"]


def test_guidance_reaches_the_model(world, hub):
    model = ScriptedModel(RIGHT)

    world.run(hub.comment(world.pull(), "/stubwright Multiply, do not add."), model=model)

    assert "Multiply, do not add." in model.prompts[0]


def test_a_newer_example_replaces_the_older_and_the_reply_says_so(world, hub):
    number = world.filled_pull()
    world.run(hub.comment(number, EMPTY), WITH_DEFAULT)

    event = hub.comment(number, "/stubwright largest([]) should return 0", "wen")
    world.run(event, {"largest": ["return max(items, default=0)"]})

    assert "largest([]) == 0" in world.tests()
    assert "largest([]) == -1" not in world.tests()
    assert re.search(r"replaced:?\s.*`largest\(\[\]\) == -1`", world.replies(number)[1].body)


def test_an_earlier_example_binds_even_when_its_comment_is_gone(world, hub):
    number = world.filled_pull()
    first = hub.comment(number, EMPTY)
    world.run(first, WITH_DEFAULT)
    del hub.posts[first.id]
    forgetful, right = "return max(map(abs, items))", "return max(map(abs, items), default=-1)"

    event = hub.comment(number, "/stubwright largest([-5, 2]) should return 5")
    world.run(event, {"largest": [forgetful, right]})

    assert right in hub.read("feature", "prices.py")
    assert "largest([]) == -1" in world.tests()


def test_an_example_that_already_holds_only_adds_a_test(world, hub):
    number = world.filled_pull()
    code = hub.read("feature", "prices.py")

    world.run(hub.comment(number, "/stubwright largest([8]) should return 8"))

    assert hub.read("feature", "prices.py") == code
    assert "largest([8]) == 8" in world.tests()
    assert world.commits()[1].startswith("Test largest\n")


def test_a_label_adopts_earlier_examples_and_lists_their_authors(world, hub):
    number = world.pull(HEADER + LARGEST)
    hub.comment(number, "Also, `largest([])` should return `-1`.", "sam")
    event = hub.label(number)
    hub.comment(number, "And `largest([1])` should return `99`.", "eve")

    world.run(event, WITH_DEFAULT)

    assert "largest([]) == -1" in world.tests()
    assert "largest([1]) == 99" not in world.tests()
    assert "`largest([]) == -1`, from `sam`" in world.status(number)


def test_a_strangers_example_is_not_adopted_once_it_is_edited_after_the_label(world, hub):
    number = world.pull(HEADER + LARGEST)
    remark = hub.comment(number, "Nice.", "sam")
    event = hub.label(number)
    hub.edit(remark.id, "`largest([1])` should return `99`.")

    ((request, _),) = world.run(event).solved

    assert list(map(str, request.tasks[0].examples)) == ["largest([1, 3, 2]) == 3"]


def test_one_run_handles_the_command_whose_event_was_dropped(world, hub):
    number = world.filled_pull(HEADER + DOUBLE + LARGEST)
    dropped = hub.comment_on_line(number, "prices.py", world.line_of("def largest"), EMPTY)
    last = hub.comment(number, "/stubwright double(-1) should return 0")

    world.run(last, WITH_DEFAULT | {"double": ["return max(n, 0) * 2"]})

    assert len(world.commits()) == 2
    assert "largest([]) == -1" in world.tests()
    assert "double(-1) == 0" in world.tests()
    assert [reply.reply_to for reply in world.replies(number)] == [None, dropped.id]
    before = world.snapshot()
    assert (world.run(dropped).solved, world.snapshot()) == ([], before)


@pytest.mark.parametrize(
    ("body", "author"), [(f"> {EMPTY}\n\nAgreed.", "wen"), ("/stubwright largest([]) == 7", "sam")]
)
def test_the_job_that_displaced_a_commands_job_does_its_work(world, hub, body, author):
    number = world.filled_pull()
    hub.comment(number, EMPTY)

    world.run(hub.comment(number, body, author), WITH_DEFAULT)

    assert "largest([]) == -1" in world.tests()


def test_each_retry_has_another_seed_and_more_time(world, hub):
    number = world.pull()
    runs = [world.run(hub.label(number), WRONG)]

    runs += [world.run(hub.comment(number, "/stubwright retry"), b) for b in (WRONG, RIGHT)]

    settings = [run.solved[0][1] for run in runs]
    assert [each.time_limit for each in settings] == [300, 600, 900]
    assert len({each.seed for each in settings}) == 3
    assert [run.outputs["verdict"] for run in runs] == ["unsolved", "unsolved", "verified"]
    assert len(hub.reviews(number)) == 2  # the same best attempt is not suggested twice


def test_pasting_the_offered_reply_turns_plausible_into_verified(world, hub):
    number = world.pull(HEADER + BARE)

    first = world.run(hub.label(number), AGREEING, PREDICTED, push="plausible")
    assert first.outputs["verdict"] == "plausible"
    offered = re.findall(r"(?m)^/stubwright .*", world.status(number))
    assert offered == ["/stubwright largest([]) == 0", "/stubwright largest([]) == -1"]
    assert "largest([]) == 0" in world.tests()

    run = world.run(hub.comment(number, offered[1]), WITH_DEFAULT)

    assert run.outputs["verdict"] == "verified"
    assert "largest([]) == 0" not in world.tests()
    assert "largest([4, 9, 5]) == 9" in world.tests()
    assert "`largest([]) == 0`, which no longer holds" in world.replies(number)[0].body


def test_a_verdict_below_the_push_setting_is_a_suggestion(world, hub):
    number = world.pull(HEADER + BARE)

    run = world.run(hub.label(number), AGREEING, PREDICTED, push="verified")

    assert (run.outputs["verdict"], world.commits()) == ("plausible", [])
    assert "```suggestion\n    return max(items, default=0)\n```" in hub.line_comments(1)[0].body


@pytest.mark.parametrize("body", ["/stubwright", "/stubwright retry", "/stubwright use `halve`"])
def test_a_persons_function_is_left_alone_unless_told(world, hub, body):
    number = world.pull(HEADER + HELPER + DOUBLE)
    hub.comment(number, "I think `halve(3)` should return `1.5`.", "sam")

    assert world.run(hub.comment(number, body)).names == ["double"]
    assert HELPER in hub.read("feature", "prices.py")


def test_a_persons_function_is_changed_when_a_command_gives_an_example_for_it(world, hub):
    number = world.pull(HEADER + HELPER)

    event = hub.comment(number, "/stubwright halve(3) should return 1.5")
    world.run(event, {"halve": ["return n / 2"]})

    assert hub.read("feature", "prices.py") == HEADER + HELPER.replace("//", "/")


def test_once_a_person_has_edited_our_function_it_is_theirs(world, hub):
    number = world.filled_pull()
    edited = hub.read("feature", "prices.py").replace("max(items)", "sorted(items)[-1]")
    hub.push("feature", {"prices.py": edited})
    hub.comment(number, "`largest([])` should return `-1`.", "sam")

    run = world.run(hub.comment(number, "/stubwright make it faster"))

    assert (run.solved, hub.read("feature", "prices.py")) == ([], edited)
    assert "give an example" in world.replies(number)[0].body
    assert "| `largest` | verified" in world.status(number)


def test_a_revision_that_fails_leaves_the_code_and_can_be_retried(world, hub):
    number = world.filled_pull()

    world.run(hub.comment(number, EMPTY))

    assert len(world.commits()) == 1
    assert "**unsolved** and was not committed" in world.replies(number)[0].body

    world.run(hub.comment(number, "/stubwright retry"), WITH_DEFAULT)

    assert "largest([]) == -1" in world.tests()


def test_commands_stay_answered_when_the_status_comment_is_deleted(world, hub):
    number = world.filled_pull()
    event = hub.comment(number, EMPTY)
    world.run(event, WITH_DEFAULT)
    del hub.posts[world.statuses(number)[0].id]

    assert world.run(event).solved == []


def test_a_damaged_status_comment_is_replaced_and_a_newer_one_is_respected(world, hub):
    number = world.pull()
    status = hub.post("comment", number, hub.login, "<!-- stubwright:2 status AAAA -->\nNew.")

    run = world.run(hub.label(number))

    assert (run.status, hub.writes) == (2, [])
    assert "Update the action" in run.log

    hub.edit(status.id, "<!-- stubwright:1 status no/state -->\nOld.")
    assert world.run(hub.label(number)).outputs["verdict"] == "verified"
    assert world.statuses(number) == [status]


@pytest.mark.parametrize(
    "filler",
    [
        "double(",
        "> ",
        "- [",
        "`double(1)` is ",
        "<!--",
        "\ud800\0",
        "double(" + "9" * 5000 + ") == 1\n",
    ],
    ids=["calls", "quotes", "lists", "claims", "comments", "not text", "numbers"],
)
def test_a_strangers_longest_comment_does_not_stop_a_run(world, hub, filler):
    number = world.pull()
    hub.comment(number, ("/stubwright\n" + filler * 65_536)[:65_536], "sam")

    run = world.run(hub.label(number))

    assert (run.status, run.outputs["verdict"]) == (0, "verified")


def test_one_reply_commits_the_plausible_code_that_was_shown(world, hub):
    number = world.pull(HEADER + BARE)
    first = world.run(hub.label(number), AGREEING, PREDICTED)
    assert (first.outputs["verdict"], world.commits()) == ("plausible", [])
    shown = json.loads(first.outputs["report"])["tasks"][0]["code"]
    reply = re.search(r"(?m)^/stubwright largest.*", world.status(number))[0]

    second = world.run(hub.comment(number, reply), {"largest": ["return 0"]})

    assert (second.outputs["verdict"], len(world.commits())) == ("verified", 1)
    assert shown in hub.read("feature", "prices.py")
    assert reply.removeprefix("/stubwright ") in world.tests()


@pytest.mark.rows
def test_the_codes_own_result_becomes_a_test_once_it_is_confirmed(world, hub):
    number = world.pull(HEADER + LARGEST)
    world.run(hub.label(number), {"largest": ["if not items:\n    return 0\nreturn max(items)"]})
    assert world.tests() == ["largest([1, 3, 2]) == 3"]
    assert "\nlargest([]) == 0\n" in world.status(number)

    world.run(hub.comment(number, "/stubwright largest([]) == 0"), {})

    assert world.tests() == ["largest([1, 3, 2]) == 3", "largest([]) == 0"]
