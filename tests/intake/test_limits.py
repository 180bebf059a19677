import pytest

from bot import intake
from bot.context.relevance import context_for
from bot.errors import StubwrightError


def test_an_issue_over_the_limit_is_refused(repo):
    with pytest.raises(StubwrightError, match="65,536 characters"):
        repo.issue("Add f", "a" * 65_537)


@pytest.mark.parametrize(
    ("data", "message"),
    [("é".encode() * 200_000, "65,536 characters"), (b"# Add f\n\xff\xfe", "Save it as UTF-8")],
    ids=["large", "binary"],
)
def test_a_bad_issue_file_is_refused(repo, tmp_path, data, message):
    (tmp_path / "issue.md").write_bytes(data)
    with pytest.raises(StubwrightError, match=message):
        intake.from_issue_file(repo.root, tmp_path / "issue.md")


@pytest.mark.parametrize(
    ("code", "reason"),
    [("x = 1\n" * 200_000, "1,000,000 bytes"), ("x = " + "[" * 5000, "nested")],
    ids=["large", "deep"],
)
def test_a_file_past_a_limit_is_skipped_with_the_cause(repo, code, reason):
    assert reason in repo.scan(code).skipped[0].reason


def test_a_long_chain_of_operators_overflows_nothing(repo):
    chain = "a | " * 900 + "a"
    (task,) = repo.scan(f"def test_f(x={chain}) -> {chain}:\n    raise NotImplementedError\n").tasks
    assert context_for(repo.root, task, 1200).module == ""


def test_an_issue_with_too_many_functions_gets_a_question(repo):
    body = "\n".join(f"step_{n}(1) -> 2" for n in range(21))
    assert "more than 20 functions" in repo.issue("Steps", body).question


@pytest.mark.parametrize(
    "argument", ["[" * 500 + "]" * 500, repr("a" * 5000)], ids=["deep", "long"]
)
def test_an_example_past_a_limit_is_reported(argument):
    examples, unreadable = intake.examples_in(f"f({argument}) -> 1\nf(1) -> 2", "f")
    assert (list(map(str, examples)), len(unreadable)) == (["f(1) == 2"], 1)


def test_examples_past_the_limit_are_reported():
    examples, unreadable = intake.examples_in("".join(f"f({n}) == 0\n" for n in range(300)), "f")
    assert (len(examples), unreadable) == (200, ("whatever follows the first 200 examples",))


@pytest.mark.parametrize("unit", ["(", "`", '"', "<!--", "~~a", "> ", "=== ===\n", "|-|\n", "<a "])
def test_an_issue_full_of_one_unfinished_mark_is_still_read(repo, unit):
    (task,) = repo.issue("Add twice(x)", "twice(1) -> 2\n\n" + unit * (8_000 // len(unit))).tasks
    assert list(map(str, task.examples)) == ["twice(1) == 2"]
