import json
import os
import subprocess

import pytest

from tests.github.world import DOUBLE, HEADER, LARGEST, RIGHT, run_pytest
from tests.scripted import ScriptedModel

WRONG = {"double": ["return n + 1"]}


def test_a_labelled_pull_request_gets_one_commit_one_review_and_one_status(world, hub, tmp_path):
    number = world.pull(HEADER + DOUBLE + LARGEST)
    head = hub.head("feature")
    seen = []

    run = world.run(hub.label(number), during=lambda: seen.append(world.status(number)))

    assert run.status == 0
    assert "working" in seen[0]
    assert hub.git.text("rev-parse", "feature^@") == head
    assert world.commits()[0].startswith("Implement double and largest\n")
    assert run_pytest(hub.export("feature", tmp_path / "after")).returncode == 0
    assert hub.read("feature", "README.md") == "A shop.\n"
    (review,) = hub.reviews(number)
    assert (review.state, review.commit) == ("COMMENTED", hub.head("feature"))
    notes = hub.line_comments(number)
    assert [n.line for n in notes] == [world.line_of("def double"), world.line_of("def largest")]
    assert all("Coverage" in n.body and "Maintainability" in n.body for n in notes)
    assert len(hub.comments(number)) == 1
    assert "working" not in world.status(number)
    for text in (world.status(number), run.summary):
        assert hub.head("feature") in text
        assert "verified" in text
    report = json.loads(run.outputs.pop("report"))
    assert [task["name"] for task in report["tasks"]] == ["double", "largest"]
    assert run.outputs == {
        "verdict": "verified",
        "commit": hub.head("feature"),
        "pull-request": "1",
    }


def test_the_transcript_is_left_in_the_temp_folder(world, hub):
    run = world.run(hub.label(world.pull()), model=ScriptedModel(RIGHT))

    lines = (world.temp / "stubwright-transcript.jsonl").read_text().splitlines()
    assert any("n * 2" in json.dumps(json.loads(line)) for line in lines)
    assert "stubwright-transcript.jsonl" in run.log


def test_running_an_event_twice_changes_nothing(world, hub):
    event = hub.label(world.pull())
    world.run(event)
    before = world.snapshot()

    run = world.run(event)

    assert (run.status, run.solved, world.snapshot()) == (0, [], before)


def test_a_stub_that_the_diff_does_not_touch_is_left(world, hub):
    hub.push("main", {"old.py": LARGEST})

    assert world.run(hub.label(world.pull())).names == ["double"]


def test_a_push_to_a_labelled_pull_request_fills_its_new_stub(world, hub):
    number = world.filled_pull()
    hub.push("feature", {"prices.py": hub.read("feature", "prices.py") + DOUBLE})

    run = world.run(hub.pushed(number))

    assert run.names == ["double"]
    assert (len(world.commits()), len(hub.comments(number))) == (2, 1)


def test_a_push_without_the_label_or_another_label_starts_nothing(world, hub):
    number = world.pull()

    runs = [world.run(hub.pushed(number)), world.run(hub.label(number, "bug"))]

    assert [(run.status, run.solved) for run in runs] == [(0, []), (0, [])]
    assert hub.writes == []


def test_a_label_with_no_stub_says_what_counts_as_one(world, hub):
    number = world.pull(HEADER + "RATE = 2\n")

    run = world.run(hub.label(number))

    assert (run.status, run.solved, run.outputs["verdict"]) == (0, [], "")
    assert "raise NotImplementedError" in world.status(number)


@pytest.mark.parametrize("body", ["return n +* (", "import nowhere\nreturn nowhere.twice(n)"])
def test_a_model_that_writes_only_broken_code_gets_no_commit_and_one_comment(world, hub, body):
    number = world.pull()

    run = world.run(hub.label(number), {"double": [body]})

    assert (run.status, run.outputs["verdict"], run.outputs["commit"]) == (0, "unsolved", "")
    assert world.commits() == []
    assert len(hub.comments(number)) == 1
    assert "candidate" in world.status(number)
    assert "/stubwright retry" in world.status(number)


def test_the_best_attempt_at_an_unsolved_stub_is_a_suggestion(world, hub):
    number = world.pull()

    world.run(hub.label(number), WRONG)

    (note,) = hub.line_comments(number)
    assert (note.start_line, note.line) == (None, world.line_of("raise NotImplementedError"))
    assert "```suggestion\n    return n + 1\n```" in note.body
    assert "did not pass" in note.body


def test_a_suggestion_below_a_committed_function_follows_its_lines(world, hub):
    number = world.pull(HEADER + LARGEST + DOUBLE)
    bodies = WRONG | {"largest": ["ordered = sorted(items)\nbest = ordered[-1]\nreturn best"]}

    world.run(hub.label(number), bodies)

    (note,) = [note for note in hub.line_comments(number) if "```suggestion" in note.body]
    assert len(world.commits()) == 1
    assert note.line == world.line_of("raise NotImplementedError")


def test_an_unsolved_stub_is_tried_again_only_when_it_changes(world, hub):
    number = world.pull()
    world.run(hub.label(number), WRONG)
    hub.push("feature", {"README.md": "More.\n"})
    before = world.snapshot()[0][0]

    assert world.run(hub.pushed(number)).solved == []
    assert world.snapshot()[0][0] == before

    hub.push("feature", {"prices.py": HEADER + DOUBLE.replace("twice n", "n times two")})
    assert world.run(hub.pushed(number)).outputs["verdict"] == "verified"


def test_with_push_never_the_code_is_a_suggestion_and_a_patch(world, hub, tmp_path):
    number = world.pull()

    run = world.run(hub.label(number), push="never")

    assert (run.outputs["verdict"], run.outputs["commit"], world.commits()) == ("verified", "", [])
    assert "```suggestion\n    return n * 2\n```" in hub.line_comments(number)[0].body
    assert "+    return n * 2" in world.status(number)
    folder = hub.export("feature", tmp_path / "copy")
    subprocess.run(["git", "apply", world.temp / "stubwright.patch"], cwd=folder, check=True)
    assert run_pytest(folder).returncode == 0


def test_a_patch_for_a_crlf_file_survives_the_web_page(world, hub, tmp_path):
    text = (HEADER + DOUBLE).replace("\n", "\r\n")

    run = world.run(hub.label(world.pull(text)), push="never")

    folder = hub.export("feature", tmp_path / "copy")
    command = run.summary.partition("```sh\n")[2].partition("```")[0]
    subprocess.run(["sh", "-c", command], cwd=folder, check=True)
    filled = text.replace("raise NotImplementedError", "return n * 2")
    assert (folder / "prices.py").read_bytes() == filled.encode()


def test_the_commit_keeps_mode_and_bytes_whatever_gitattributes_say(world, hub):
    hub.push("main", {".gitattributes": "*.py text eol=crlf ident\n"})
    text = f"# $Id$\n{HEADER}{DOUBLE}"
    hub.push("feature", {"prices.py": text}, modes={"prices.py": "100755"})

    world.run(hub.label(hub.open_pull("feature")))

    assert hub.read("feature", "prices.py") == text.replace(
        "raise NotImplementedError", "return n * 2"
    )
    assert hub.git.text("ls-tree", "feature", "prices.py").startswith("100755")


def test_a_path_and_a_branch_that_are_not_ascii(world, hub):
    hub.push("größe/#1", {"größe.py": HEADER + DOUBLE})
    number = hub.open_pull("größe/#1")

    world.run(hub.label(number))

    assert "return n * 2" in hub.read("größe/#1", "größe.py")
    assert [note.path for note in hub.line_comments(number)] == ["größe.py"]


def test_a_file_with_no_patch_is_filled_and_reviewed_in_the_body(world, hub):
    hub.without_patch.add("prices.py")
    number = world.pull()

    world.run(hub.label(number))

    assert (len(world.commits()), hub.line_comments(number)) == (1, [])
    assert "Coverage" in hub.reviews(number)[0].body


def test_a_review_whose_lines_are_refused_is_posted_as_a_body(world, hub):
    hub.diff_lags = True
    number = world.pull()

    world.run(hub.label(number), push="never")

    (review,) = hub.reviews(number)
    assert "return n * 2" in review.body
    assert "```suggestion" not in review.body


def test_every_page_of_files_and_comments_is_read(world, hub):
    hub.page_size = 2
    hub.push("feature", {f"{name}.txt": name for name in "abcde"})
    number = world.pull()
    for count in range(5):
        hub.comment(number, f"Remark {count}")
    event = hub.label(number)

    assert world.run(event).names == ["double"]
    assert world.run(event).solved == []
    assert len(world.statuses(number)) == 1


def test_files_that_github_does_not_list_are_reported(world, hub):
    hub.file_limit = 1
    hub.push("feature", {"a.txt": "a"})
    number = world.pull()

    world.run(hub.label(number))

    assert "split the pull request" in world.status(number)


@pytest.mark.parametrize("workspace", ["empty", "someone else's merge checkout"])
def test_the_workspace_is_neither_used_nor_changed(world, hub, tmp_path, monkeypatch, workspace):
    number = world.pull()
    head, folder = hub.head("feature"), tmp_path / "workspace"
    hub.push("main", {"later.txt": "On the base branch only.\n"})
    folder.mkdir()
    if workspace != "empty":
        tree = hub.git.text("merge-tree", "--write-tree", "main", "feature")
        merge = hub.git.commit(tree, [hub.head("main"), head], "Merge")
        hub.git.set_ref("pull/1/merge", merge)
        fetch = f"fetch -q --depth=1 file://{hub.git.path} refs/pull/1/merge"
        for command in ("init -q", fetch, "checkout -q --detach FETCH_HEAD"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        for path in (folder, *folder.rglob("*")) if os.geteuid() == 0 else ():
            os.chown(path, 1001, 1001)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(folder))

    def listing():
        return {p: (p.stat().st_uid, p.stat().st_mtime_ns) for p in (folder, *folder.rglob("*"))}

    before = listing()
    world.run(hub.label(number))

    assert listing() == before
    assert hub.git.text("rev-parse", "feature^@") == head
    assert hub.read("feature", "later.txt") is None


def test_the_comment_names_the_tests_that_ran_and_how_to_start_ci(world, hub):
    number = world.filled_pull()

    status = world.status(number)
    assert "Stubwright ran `tests/test_prices" in status
    assert "Approve its runs" in status
    assert "`github-token`" in status


def test_with_a_personal_token_ci_needs_no_advice(world, hub):
    hub.login = "maya"

    assert "Your CI" not in world.status(world.filled_pull())
