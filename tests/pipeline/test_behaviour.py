"""The rows that show a reviewer what the code does."""

import io

import pytest
from rich.console import Console

from bot import intake
from bot.report.json import result_document
from bot.report.markdown import summary
from bot.report.terminal import show_result
from bot.task import Verdict

pytestmark = pytest.mark.rows

SECONDS = """
    Add `seconds(text)` to `spans.py`. It reads a span of time. A bare number, such as "1", is
    that many seconds.

    - `seconds("2m") == 120`
    - `seconds("45s") == 45`
    - `seconds("1h") == 3600`
"""
NO_BARE_NUMBER = """\
for unit, size in (("h", 3600), ("m", 60), ("s", 1)):
    if text.endswith(unit):
        return int(text[:-1]) * size"""
LONGEST = '''
    def longest_word(sentence: str) -> str:
        """Return the longest word of the sentence, or "" if it has none.

        >>> longest_word("a stitch in time")
        'stitch'
        >>> longest_word("")
        ''
        """
        raise NotImplementedError
'''


def test_a_value_that_the_issue_names_is_shown_everywhere_and_can_be_pasted_back(project):
    project.write("spans.py", "")
    request = project.issue("Read spans of time", SECONDS)
    result = project.fill({"seconds": [NO_BARE_NUMBER]}, request=request)
    (outcome,) = result.outcomes
    console = Console(file=io.StringIO())
    show_result(console, result)

    assert (outcome.verdict, outcome.question) == (Verdict.VERIFIED, None)
    assert "\nseconds('1') == None\n" in summary(result)
    assert "seconds('1') == None\n" in console.file.getvalue()
    (task,) = result_document(result)["tasks"]
    assert {"call": "seconds('1')", "result": "None"} in task["behaviour"]
    reply = "/stubwright " + "\n".join(map(str, outcome.behaviour))
    read = intake.with_comment(outcome.task, reply, "ada").examples[3:]
    assert list(map(str, read)) == list(map(str, outcome.behaviour))
    assert len(read) == 5


def test_a_crash_on_input_that_looks_valid_is_shown(project):
    project.write("text.py", LONGEST)
    body = "return max(sentence.split(), key=len) if sentence else ''"
    (task,) = result_document(project.fill({"longest_word": [body]}))["tasks"]

    crashes = [row["call"] for row in task["behaviour"] if row.get("raises") == "ValueError"]
    assert crashes in (["longest_word(' ')"], ["longest_word('  ')"])
    assert "longest_word('')" not in [row["call"] for row in task["behaviour"]]


def test_a_module_that_writes_beside_itself_on_import_has_rows_too(project):
    project.write("text.py", f'    open(__file__ + ".log", "w").close()\n{LONGEST}')
    body = "return max(sentence.split(), key=len, default='')"
    (outcome,) = project.fill({"longest_word": [body]}).outcomes

    assert len(outcome.behaviour) == 5


def test_a_row_does_not_show_what_an_earlier_call_left_behind(project):
    project.write("tally.py", "seen = {}\n")
    project.write(
        "m.py",
        '''
        import tally


        def numbered(name: str) -> str:
            """Put its place among all names so far before the name.

            >>> numbered("ada")
            '1 ada'
            """
            raise NotImplementedError
        ''',
    )
    body = "return f'{tally.seen.setdefault(name, len(tally.seen) + 1)} {name}'"
    (outcome,) = project.fill({"numbered": [body]}).outcomes

    assert [row.expected[1:3] for row in outcome.behaviour] == ["1 "] * 5


def test_a_result_that_depends_on_the_clock_is_no_row(project):
    project.write(
        "m.py",
        '''
        import time

        def _stamp():
            return int(time.time()) // 10**8

        def f(n):
            """f(0) -> 0"""
            raise NotImplementedError
        ''',
    )
    (outcome,) = project.fill({"f": ["return n * _stamp()"]}).outcomes

    assert (outcome.verdict, outcome.behaviour) == (Verdict.VERIFIED, ())


def test_the_designer_is_asked_again_for_a_line_that_no_input_reaches(project):
    project.write("m.py", 'def f(s):\n    """f("ab") -> 2"""\n    raise NotImplementedError\n')
    body = "if sum(map(ord, s)) * 7 % 99991 == 9323:\n    return -1\nreturn len(s)"
    project.fill({"f": [body]})

    first, second = (prompt for prompt in project.model.prompts if "Write tests" in prompt)
    assert "9323" not in first
    assert "reaches the line `return -1`" in second
