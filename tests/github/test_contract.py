"""The `hub` fixture checks every call of every test. These test the check, and event parsing."""

from contextlib import closing

import pytest

from bot.github.api import Api, ClashError
from bot.github.client import Client
from bot.github.events import parse_event
from bot.progress import Silent
from tests.github.standin import Fault
from tests.github.standin.routes import ROUTES
from tests.github.standin.server import Call
from tests.github.standin.shapes import Shapes
from tests.github.world import DOUBLE, ISSUE, LARGEST, RIGHT

ROOT = "/repos/acme/shop"
REF = Shapes("http://127.0.0.1").ref("heads/a/b", "0" * 40)
STARTING = {
    ("issues", "labeled"),
    ("issue_comment", "created"),
    ("pull_request", "labeled"),
    ("pull_request", "reopened"),
    ("pull_request", "synchronize"),
    ("pull_request_review", "submitted"),
    ("pull_request_review_comment", "created"),
}


@pytest.mark.parametrize(
    "call",
    [
        Call("PATCH", f"{ROOT}/git/ref/heads/a/b", {}, {"sha": "0"}, 200, REF),
        Call("PATCH", f"{ROOT}/git/refs/heads/a/b", {}, {"sha": 0}, 200, REF),
        Call("PATCH", f"{ROOT}/git/refs/heads/a/b", {}, {"sha": "0", "forced": True}, 200, REF),
        Call("PATCH", f"{ROOT}/git/refs/heads/a/b", {}, {"sha": "0"}, 201, REF),
        Call("PATCH", f"{ROOT}/git/refs/heads/a/b", {}, {"sha": "0"}, 200, {"ref": "a"}),
        Call("GET", f"{ROOT}/pulls", {"state": "any"}, None, 200, []),
        Call("GET", f"{ROOT}/pulls", {"branch": "a"}, None, 200, []),
    ],
)
def test_the_check_refuses_what_github_does_not_describe(contract, call):
    contract.check(Call("PATCH", f"{ROOT}/git/refs/heads/a/b", {}, {"sha": "0"}, 200, REF))

    with pytest.raises(AssertionError):
        contract.check(call)


def test_every_route_of_the_stand_in_is_held_to_the_description(contract, world, hub):
    hub.login = "acme-app[bot]"
    hub.push("main", {"pyproject.toml": "[tool.stubwright]\n"})
    body = ISSUE.replace(DOUBLE.strip(), (DOUBLE + LARGEST).strip())
    world.run(hub.label(hub.open_issue("Two", body)), RIGHT | {"largest": ["return 0"]})
    hub.faults = [Fault("502 after", "PATCH /repos/acme/shop/git/refs")]
    world.run(hub.comment(1, "/stubwright"))
    world.run(hub.reply(hub.line_comments(2)[0].id, "/stubwright largest([2]) == 2"))
    hub.login = "maya"
    world.run(hub.pushed(2))
    with closing(
        Client(hub.shapes.root, hub.token, Silent(), print)
    ) as client:  # the benchmark's routes
        api = Api(client, "acme/shop")
        api.add_issue("Worse", "<!-- marker -->", "")
        api.edit_issue(api.own_issue("<!-- marker -->").number, "", "closed")
        with pytest.raises(ClashError):
            api.add_branch("stubwright", hub.head("main"))

    answered = [call for call in hub.calls if 0 < call.status < 400]
    for method, pattern, *_ in ROUTES:
        assert any(c.method == method and pattern.fullmatch(c.path) for c in answered), pattern
    for call in answered:
        contract.check(call)


def test_every_published_payload_is_read_or_ignored(contract, record_property):
    payloads, read = contract.webhooks(), []

    for name, payload in payloads:
        event = parse_event(name, payload)

        assert (event is not None) == ((name, payload.get("action")) in STARTING), name
        if event is None:
            continue
        read.append((name, payload["action"]))
        topic = payload.get("issue") or payload["pull_request"]
        post = payload.get("comment") or payload.get("review")
        assert event.sender.login == payload["sender"]["login"]
        assert event.repository.full_name == payload["repository"]["full_name"]
        assert (event.topic.number, event.topic.body) == (topic["number"], topic["body"] or "")
        assert event.on_pull == ("head" in topic or "pull_request" in topic)
        assert event.head == topic.get("head", {}).get("sha")
        assert event.label == payload.get("label", {}).get("name")
        if post:
            assert (event.comment.id, event.comment.body) == (post["id"], post["body"] or "")
            assert event.comment.created_at
        if name == "pull_request":
            assert parse_event("pull_request_target", payload).is_privileged

    assert set(read) == STARTING
    record_property("payloads", f"{len(read)} of {len(payloads)}")


def test_the_stand_ins_events_have_no_field_that_published_ones_lack(contract, world, hub):
    published = {}
    for name, payload in contract.webhooks():
        published.setdefault((name, payload.get("action")), set()).update(payload)
    pull, issue = world.pull(), hub.open_issue("Doubling", ISSUE)

    for event in (
        *(hub.label(pull), hub.label(issue), hub.pushed(pull), hub.comment(issue, "x")),
        *(hub.review(pull, "x"), hub.comment_on_line(pull, "prices.py", 4, "x")),
    ):
        assert set(event.payload) <= published[event.name, event.payload["action"]]
