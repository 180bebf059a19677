"""Text from people, tests and the model stays text, wherever it is shown."""

import base64
import os
import random
import re
import subprocess
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from bot import pipeline
from bot.errors import StubwrightError
from bot.github.inert import is_inert
from bot.github.state import is_status
from bot.task import Attempt, Caution, Concern, Example, Mismatch, Outcome, Result, Skipped, Verdict
from tests.github.world import DOUBLE, HEADER, ISSUE, LARGEST, RIGHT
from tests.scripted import ScriptedModel

NASTY = (
    "@victim fixes #77 GH-77 `a\n```\n````\n</details><img src=x> [x](https://evil.example)\n"
    "::error::boom\n  ::stop-commands::x\r::add-mask::y a ##[error]boom\n/stubwright retry\n"
)
HALF_RIGHT = RIGHT | {"largest": ["return items[0]"]}


def unsolved(request, text):
    outcomes = [
        Outcome(task, Verdict.UNSOLVED, reason=text(), attempt=Attempt(text(), (), text()))
        for task in request.tasks
    ]
    return Result(None, "auto", tuple(outcomes))


def assert_inert(hub, run):
    """Nothing that GitHub or the runner would act on, in anything that the run wrote."""
    posts = [post.body for post in hub.posts.values() if post.author == hub.login]
    pulls = [pull.title + "\n\n" + pull.body for pull in hub.pulls if pull.author == hub.login]
    for text in (*posts, *pulls, run.summary):
        blocks = MarkdownIt("commonmark").enable("table").parse(text)
        parts = [part for block in blocks for part in block.children or [block]]
        live = "".join(p.content for p in parts if p.type not in ("fence", "code_inline"))
        assert not re.search(r"@victim|#77|GH-77|https://evil", live), text
        assert not [p for p in parts if p.type.startswith("html") and "<img" in p.content]
        assert not [p for p in parts if "evil" in p.attrs.get("href", "")]
    for number in hub.topics:  # or the next run would not believe it
        for status in (post for post in hub.comments(number) if is_status(post.body)):
            report = status.body.partition("<!-- report -->\n")[2]
            assert is_inert(report, hub.shapes.web), report
    assert not re.search("@victim|#77", hub.git.text("log", "--all", "--format=%B"))
    commands = [line for line in run.log.splitlines() if line.lstrip().startswith("::")]
    assert all(re.match("::(error|warning) title=Stubwright::", line) for line in commands)
    assert "##[" not in run.log


@pytest.mark.parametrize("push", ["plausible", "never"])
@pytest.mark.parametrize("topic", ["pull request", "issue"])
def test_no_field_of_a_result_can_act_on_github(world, hub, topic, push):
    both = DOUBLE + LARGEST
    issue = f"In `prices.py`:\n\n```python\n{both.strip()}\n```\n"
    number = hub.open_issue("Two", issue) if topic == "issue" else world.pull(HEADER + both)
    hub.post("comment", number, hub.login, "<!-- stubwright:1 status x -->\n")
    examples, mismatches = (Example(NASTY, NASTY, author=NASTY),), (Mismatch(NASTY, NASTY),)

    def spoil(outcome):
        evidence = replace(outcome.evidence, replaced=examples, dropped=examples)
        evidence = replace(evidence, failures=mismatches, contradicted=mismatches)
        attempt = replace(outcome.attempt, code=NASTY, imports=(NASTY,), replacement=NASTY)
        words = {
            "reason": NASTY,
            "cautions": (Caution(Concern.UNCHECKED, NASTY),),
            "question": NASTY,
            "test_path": NASTY,
        }
        return replace(outcome, evidence=evidence, attempt=attempt, **words)

    def solve(root, request, settings, progress, **options):
        result = world.result(root, request, settings, progress, HALF_RIGHT, **options)
        progress.notice(NASTY)
        comment = NASTY.replace("\r", "").replace("\n", "\n#").encode()
        return replace(
            result,
            outcomes=tuple(map(spoil, result.outcomes)),
            changes=tuple(replace(c, after=c.after + b"#" + comment) for c in result.changes),
            skipped=(Skipped(NASTY, NASTY, NASTY),),
            notices=(NASTY,),
            stopped=NASTY,
        )

    run = world.run_with(solve, hub.comment(number, "/stubwright"), push=push)

    assert "victim" in world.status(number)
    assert "victim" in world.replies(number)[0].body
    assert_inert(hub, run)


@pytest.mark.parametrize("cause", [NASTY, " ".join(NASTY.split())])
def test_an_error_cannot_act_on_github(world, hub, cause):
    def solve(*arguments, **options):
        raise StubwrightError(cause)

    run = world.run_with(solve, hub.label(world.pull()))

    assert "victim" in world.status(1)
    assert_inert(hub, run)


def test_an_issues_words_stay_out_of_titles_and_commit_messages(world, hub):
    number = hub.open_issue("Doubling, closes #77 for @victim", f"Fixes #77, @victim.\n\n{ISSUE}")

    run = world.run(hub.label(number))

    assert run.outputs["commit"]
    assert_inert(hub, run)


def test_names_of_branches_and_files_stay_text(world, hub):
    branch, path = "x`@victim)#77", "a` @victim #77 <img src=x>/prices.py"
    hub.push(branch, {path: HEADER + DOUBLE})
    hub.protected = ["x.*"]

    run = world.run(hub.label(hub.open_pull(branch)))

    assert "victim" in world.status(1)
    assert_inert(hub, run)


def test_a_failure_of_100_kb_fits_and_says_that_it_was_shortened(world, hub):
    test = f"""from prices import double

def test_double():
    print({NASTY!r} + "y" * 100_000)
    assert double(3) == 7, {NASTY!r} + "x" * 100_000
"""
    hub.push("feature", {"test_prices.py": test})

    run = world.run(hub.label(world.pull()))

    assert (run.status, run.outputs["verdict"]) == (0, "unsolved")
    assert "shortened" in world.status(1)
    assert all(call.status != 422 for call in hub.calls)
    assert_inert(hub, run)


def test_a_report_far_over_the_limit_fits_in_every_place(world, hub):
    stubs = "".join(DOUBLE.replace("double", f"double_{n}") for n in range(20))
    number = world.pull(HEADER + stubs)
    hub.without_patch.add("prices.py")
    noise = random.Random(0)  # which the stored state cannot compress

    def solve(root, request, *arguments, **options):
        return unsolved(request, lambda: noise.randbytes(9000).hex())

    run = world.run_with(solve, hub.label(number))

    assert (run.status, len(hub.reviews(number))) == (0, 1)
    assert all(call.status != 422 for call in hub.calls)
    assert "shortened" in world.status(number)
    assert "shortened" in hub.reviews(number)[0].body


@pytest.mark.parametrize("name", ["github_token", "model_key", "critic_model_key"])
def test_a_secret_that_turns_up_in_a_result_is_hidden_everywhere(world, hub, name):
    secret = hub.token if name == "github_token" else "sk_9876543210server"

    def solve(root, request, settings, progress, **options):
        progress.notice(f"Saw {secret}")
        return unsolved(request, lambda: secret)

    run = world.run_with(solve, hub.label(world.pull()), **{name: secret})

    texts = [post.body for post in hub.posts.values()]
    assert len(texts) == 3
    assert "Saw ***" in run.log
    # Markdown escapes an underscore, so look for what follows it.
    assert secret.partition("_")[2] not in "".join([*texts, run.summary, run.log])


def test_no_child_but_git_fetch_gets_a_token(world, hub, monkeypatch):
    secrets = {"INPUT_GITHUB-TOKEN": hub.token, "ACTIONS_RUNTIME_TOKEN": "runtime-secret"}
    secrets |= {"INPUT_MODEL-KEY": "input-secret", "STUBWRIGHT_CRITIC_MODEL_KEY": "variable-secret"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    basic = base64.b64encode(f"x-access-token:{hub.token}".encode()).decode()
    started, popen = [], subprocess.Popen.__init__

    def spy(self, command, *arguments, **options):
        environ = options.get("env")
        started.append((list(map(str, command)), str(os.environ if environ is None else environ)))
        popen(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    on_disk = []

    def look_at_the_checkout(root):
        on_disk.extend(path.read_bytes() for path in root.rglob("*") if path.is_file())

    def solve(root, *arguments, **options):
        look_at_the_checkout(root)
        return pipeline.run(root, *arguments, open_model=ScriptedModel(RIGHT).open, **options)

    assert world.run_with(solve, hub.label(world.pull())).outputs["commit"]

    assert any("git" not in command for command, _ in started)
    assert [command[:2] for command, environ in started if basic in environ] == [["git", "fetch"]]
    for secret in (*secrets.values(), basic):
        assert secret not in str([command for command, _ in started]) + str(on_disk)
    assert not any(secret in str(started) for secret in secrets.values())
