"""A bug report from its text to a commit, or to a failing test and three places."""

import json
import textwrap
from dataclasses import replace

import pytest

from bot import intake, pipeline
from bot.intake.report import listing
from bot.progress import Silent
from bot.report.json import result_document
from bot.report.markdown import summary
from bot.settings import Settings
from bot.source import parse
from bot.task import Candidate, Verdict
from tests.scripted import ScriptedModel

SPLIT = "def split(total, people):\n    return total // people\n"
CRASH = ("It crashes", "```python\nsplit(10, 0)\n```\nIt should not crash.")
FEE = "def fee(age):\n    return 10 if age < 18 else 25\n"
WRONG_FEE = ("Wrong fee", "`fee(70)` should return 13.")


@pytest.mark.parametrize(
    ("case", "site"),
    [
        ("helper", "to_minutes"),
        ("inherited", "Percent._serialize"),
        ("mixed", "shorten"),
        ("scaffold", "first_and_last"),
        ("template", "clock"),
        ("wrongerror", "Conv.inverse"),
    ],
)
def test_a_rule_fixes_it_and_the_test_fails_without_the_fix(project, case, site):
    result = project.fill({}, request=project.report(case))

    (outcome,) = result.outcomes
    assert (outcome.task.name, outcome.verdict, outcome.warnings) == (site, Verdict.VERIFIED, ())
    assert site in [suspect.name for suspect in result.reproduction.suspects]
    assert project.model.opened == 0
    assert project.passes_check(case)
    assert project.pytest().returncode == 0
    (fix,) = (change for change in result.changes if change.path == outcome.task.path)
    project.write(fix.path, fix.before)
    assert "1 failed" in project.pytest(outcome.test_path).stdout


def test_the_model_sees_the_values_and_only_the_needed_part_of_its_rewrite_is_kept(project):
    body = 'ending = _ENDINGS.get(rank % 10, "th")\nif rank % 100 in (11, 12, 13):\n'
    body += '    ending = "th"\nreturn f"{rank}{ending}"\nprint("done")'
    named = 'if rank in (11, 12, 13, 111):\n    return f"{rank}th"\nreturn f"{rank}" + "st"'

    result = project.fill({"place": [named, body]}, request=project.report("prose"))

    assert result.verdict is Verdict.VERIFIED
    assert "print" not in result.outcomes[0].attempt.code
    assert project.passes_check("prose")
    assert "rank = 11" in project.model.prompts[0]


TABLE = 'known = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd"}\n'
TABLE += "return str(rank) + known.get(rank, 'th')"
TABLE_IN_ONE_LINE = 'ending = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd"}.get(rank, "th")\n'
TABLE_IN_ONE_LINE += 'return f"{rank}{ending}"'
TABLE_ABOVE = 'known = {\n1: "st",\n2: "nd",\n3: "rd",\n11: "th",\n21: "st",\n22: "nd",\n}\n'
TABLE_ABOVE += 'ending = known.get(rank, "th")\nreturn f"{rank}{ending}"'


@pytest.mark.parametrize("body", [TABLE, TABLE_IN_ONE_LINE, TABLE_ABOVE])
def test_lines_that_are_written_anew_and_change_other_results_are_only_plausible(project, body):
    result = project.fill({"place": [body]}, request=project.report("prose"))

    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    assert "writes some lines anew" in summary(result)


def test_a_later_fix_that_keeps_the_old_lines_goes_before_one_that_is_written_anew(project):
    guard = 'if 10 < rank % 100 < 14:\n    return f"{rank}th"\n'
    guard += 'ending = _ENDINGS.get(rank % 10, "th")\nreturn f"{rank}{ending}"'

    result = project.fill({"place": [*[TABLE] * 4, guard]}, request=project.report("prose"))

    assert result.verdict is Verdict.VERIFIED
    assert project.passes_check("prose")


def test_a_line_that_is_only_edited_may_change_other_results(project):
    body = 'ending = "th" if rank // 10 % 10 == 1 else _ENDINGS.get(rank % 10, "th")\n'
    body += 'return f"{rank}{ending}"'

    result = project.fill({"place": [body]}, request=project.report("prose"))

    assert result.verdict is Verdict.VERIFIED
    assert project.passes_check("prose")


def test_the_end_of_a_crash_is_shown_and_not_written(project):
    project.write("bill.py", SPLIT)
    bodies = {"split": ["if not people:\n    return total\nreturn total // people"]}

    result = project.fill(bodies, request=project.issue(*CRASH))

    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    shown = summary(result)
    assert "+    if not people:" in shown
    assert "/stubwright split(10, 0) == 10" in shown


def test_a_test_that_only_must_not_crash_gives_way_to_one_with_a_result(project):
    project.write("bill.py", SPLIT)
    bodies = {"split": ["if not people:\n    return total\nreturn total // people"]}
    (first,) = project.fill(bodies, request=project.issue(*CRASH), push="plausible").outcomes
    assert "1 passed" in project.pytest().stdout

    result = project.fill({}, request=project.issue(*CRASH, "split(10, 0) == 0"))

    assert (result.verdict, result.outcomes[0].test_path) == (Verdict.VERIFIED, first.test_path)
    assert "1 passed" in project.pytest().stdout


@pytest.mark.parametrize(
    ("source", "report", "body"),
    [
        (FEE, WRONG_FEE, "if age == 70:\n    return 13\nreturn 10 if age < 18 else 25"),
        (SPLIT, CRASH, "try:\n    return total // people\nexcept ZeroDivisionError:\n    pass"),
    ],
)
def test_a_fix_that_singles_out_or_swallows_is_turned_away(project, source, report, body):
    project.write("m.py", source)

    result = project.fill({"fee": [body], "split": [body]}, request=project.issue(*report))

    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert project.model.prompts


def test_a_handler_that_plays_no_part_in_meeting_the_report_swallows_nothing(project):
    project.write("m.py", FEE)
    body = "try:\n    age = int(age)\nexcept ValueError:\n    pass\n"
    body += "return 10 if age < 18 else 25 if age < 65 else 13"

    result = project.fill(
        {"fee": [body]}, request=project.issue("Wrong", "`fee('70')` should be 13.")
    )

    assert (result.verdict, result.outcomes[0].attempt.body) == (Verdict.VERIFIED, body)


def test_a_project_test_whose_id_changes_from_run_to_run_blocks_no_fix(project):
    project.write("m.py", "def over(n):\n    return n > 10\n")
    row = "@pytest.mark.parametrize('n', [time.time_ns()])\n"
    project.write(
        "test_m.py", f"import time, pytest, m\n{row}def test_n(n):\n    assert m.over(n)\n"
    )

    result = project.fill({}, request=project.issue("Off by one", "`over(10)` should return True."))

    assert (result.verdict, result.outcomes[0].attempt.body) == (Verdict.VERIFIED, "return n >= 10")


def test_a_project_whose_ruff_lists_its_fixes_gets_a_test_that_runs(project):
    project.write("m.py", "def over(n):\n    return n > 10\n\nLOW, HIGH = 1, 9\n")
    project.write("ruff.toml", "show-fixes = true\nlint.select = ['I']\n")
    script = "from m import LOW\nfrom m import HIGH, over\nassert over(LOW + HIGH)"

    result = project.fill({}, request=project.issue("Wrong", f"```python\n{script}\n```"))

    assert "from m import HIGH, LOW, over" in project.read(result.outcomes[0].test_path)
    assert "1 passed" in project.pytest().stdout


def test_the_set_up_that_stores_an_option_which_the_report_names_is_a_suspect(project):
    steps = "".join(f"    def step{n}(self, x):\n        return x + {n}\n" for n in range(4))
    run = "    def run(self):\n        return self.step0(self.step1(self.step2(self.step3(1))))\n"
    start = "class Job:\n    def __init__(self, twice=False):\n        self.twice = False\n"
    project.write("m.py", start + run + steps)
    body = "```python\njob = Job(twice=True)\njob.run()  # should be 140\n```\n`twice` is ignored."

    found = project.fill({}, request=project.issue("No effect", body)).reproduction

    assert "Job.__init__" in [suspect.name for suspect in found.suspects]


def test_two_fixes_that_answer_differently_leave_a_question(project):
    project.write("m.py", "def whole(size):\n    return size\n")
    request = project.issue("Fractions", "`whole(7.2)` should return 7.")

    (outcome,) = project.fill({}, request=request).outcomes

    assert (outcome.verdict, outcome.kept) == (Verdict.PLAUSIBLE, False)
    assert list(map(str, outcome.replies)) == ["whole(7.7) == 7", "whole(7.7) == 8"]


def test_the_model_chooses_among_the_rules_fixes_and_the_question_stays(project):
    project.write(
        "m.py", 'def width(mm, short=False):\n    return f"{mm}" if short else f"{mm} mm"\n'
    )
    request = project.issue("Fractions", "`width(7.2)` should return '7 mm'.")
    both = 'return f"{int(mm)}" if short else f"{int(mm)} mm"'

    (outcome,) = project.fill({"width": [both]}, request=request).outcomes

    assert (outcome.verdict, outcome.attempt.body) == (Verdict.PLAUSIBLE, both)
    assert list(map(str, outcome.replies)) == ["width(7.7) == '7 mm'", "width(7.7) == '8 mm'"]


def test_a_models_fix_that_answers_like_no_rules_does_not_displace_them(project):
    project.write("m.py", "def whole(size):\n    return size\n")
    request = project.issue("Fractions", "`whole(7.2)` should return 7.")

    (outcome,) = project.fill({"whole": ["return len(str(size)) + 4"]}, request=request).outcomes

    assert (outcome.attempt.body, bool(project.model.prompts)) == ("return int(size)", True)


def test_a_rules_fix_that_nothing_checks_waits_for_the_model(project):
    source = "def run(check, value):\n    return check(value)\n\n"
    project.write("m.py", source + "def optional(check):\n    return lambda v: run(check, v)\n")
    request = project.issue("Crash", "`optional(len)(None)` should return None.")
    body = "return lambda v: v if v is None else run(check, v)"

    result = project.fill({"optional": [body]}, request=request)

    assert [(o.task.name, o.verdict) for o in result.outcomes] == [("optional", Verdict.VERIFIED)]
    project.write("m.py", result.changes[0].before)
    (project.root / result.outcomes[0].test_path).unlink()
    (ruled,) = project.fill({}, request=request).outcomes
    assert (ruled.task.name, ruled.verdict) == ("run", Verdict.PLAUSIBLE)


def edit(place, old, new):
    return f"### {place}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


PRICES = """
    def parse(text):
        amount = text.split()[0]
        return {"amount": amount}

    def show(price):
        return price["amount"]

    def tidy(text):
        return show(parse(text))
"""
LOST_UNIT = ("The currency gets lost", "`tidy('3  eur')` should return '3 EUR'.")
KEEP = edit(
    "m.py::parse", 'return {"amount": amount}', 'return {"amount": amount, "in": text.split()[1]}'
)
TELL = edit("show", 'return price["amount"]', 'return price["amount"] + " " + price["in"].upper()')


def test_a_fix_in_two_places_is_committed_whole_without_its_needless_edits(project):
    project.write("m.py", PRICES)
    needless = edit("tidy", "return show(parse(text))", "return str(show(parse(text)))")
    answer = f"{KEEP}{needless}{TELL}That keeps the currency."

    result = project.fill({}, request=project.issue(*LOST_UNIT), lines={"###": answer})

    found = [(outcome.task.name, outcome.verdict) for outcome in result.outcomes]
    assert found == [("parse", Verdict.VERIFIED), ("show", Verdict.VERIFIED)]
    assert "return show(parse(text))" in project.read("m.py")
    assert project.run("-c", "import m; print(m.tidy('10 usd'))").stdout == "10 USD\n"
    assert "1 passed" in project.pytest().stdout
    project.write("m.py", PRICES)
    assert "1 failed" in project.pytest().stdout


def test_an_edit_that_replaces_a_whole_body_and_changes_other_results_is_only_plausible(project):
    old = 'ending = _ENDINGS.get(rank % 10, "th")\nreturn f"{rank}{ending}"'

    result = project.fill(
        {}, request=project.report("prose"), lines={"###": edit("place", old, TABLE)}
    )

    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    assert "writes some lines anew" in summary(result)


def test_a_fix_in_two_places_is_judged_again_and_confirmed_without_the_model(project):
    project.write("m.py", PRICES)
    request, model = project.issue(*LOST_UNIT), ScriptedModel(lines={"###": KEEP + TELL})
    first = pipeline.run(project.root, request, Settings(), Silent(), open_model=model.open)
    shown = tuple((o.task.key, Candidate(o.attempt.body)) for o in first.outcomes)
    reply = project.issue(*LOST_UNIT, "tidy('3  eur') == '3 EUR'")
    reply = replace(reply, report=replace(reply.report, shown=shown))

    for request, earlier in ((request, first), (reply, None)):  # noqa: B020
        again = pipeline.run(
            project.root, request, Settings(), Silent(), open_model=pytest.fail, earlier=earlier
        )
        assert (again.verdict, again.changes[0]) == (Verdict.VERIFIED, first.changes[0])


@pytest.mark.parametrize(
    "answer",
    [
        KEEP,
        KEEP + edit("show", "no such line", "return '3 EUR'"),
        edit(
            "tidy",
            "return show(parse(text))",
            "if text == '3  eur':\n    return '3 EUR'\nreturn text",
        ),
        KEEP + TELL + edit("show", "def show(price):", "def show(price, unit):"),
        KEEP + TELL + edit("show", "def show(price):", "def show(price, unit=print()):"),
        KEEP + TELL + edit("show", "def show(price):", "print()\ndef show(price):"),
    ],
    ids=["half", "misquoted", "singles out", "required parameter", "code as a default", "outside"],
)
def test_an_unfit_fix_in_several_places_changes_nothing(project, answer):
    project.write("m.py", PRICES)

    result = project.fill({}, request=project.issue(*LOST_UNIT), lines={"###": answer})

    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert "<<<<<<< SEARCH" in project.model.prompts[-1]


def test_a_fix_may_pass_a_helper_a_new_optional_parameter(project):
    project.write("m.py", PRICES)
    passing = "return show(parse(text), unit=text.split()[1])"
    answer = edit("tidy", "return show(parse(text))", passing) + edit(
        "show",
        'def show(price):\n    return price["amount"]',
        'def show(price, unit=""):\n    return (price["amount"] + " " + unit.upper()).strip()',
    )

    result = project.fill({}, request=project.issue(*LOST_UNIT), lines={"###": answer})

    assert result.verdict is Verdict.VERIFIED
    assert "def show(price, unit=''):" in project.read("m.py")
    assert "optional parameter" in result.outcomes[1].warnings[-1]
    assert "1 passed" in project.pytest().stdout


def test_a_fix_may_make_a_default_none(project):
    old = 'def __init__(self, sep: str = ","):\n    self.sep = sep'
    new = "def __init__(self, sep=None):\n"
    new += '    self.sep = getattr(self, "SEP", ",") if sep is None else sep'
    project.write("m.py", "class Row:\n    " + old.replace("\n", "\n    ") + "\n")
    script = (
        "class Tabs(Row):\n    SEP = '->'\nassert Tabs().sep == '->'\nassert Tabs(',').sep == ','"
    )
    request = project.issue("SEP is ignored, wrongly", f"```python\n{script}\n```")
    answer = edit("Row.__init__", old.replace('"', "'").replace(" = ',", "=',"), new)

    result = project.fill({}, request=request, lines={"###": answer})

    assert result.verdict is Verdict.VERIFIED
    assert 'def __init__(self, sep: "str | None" = None):' in project.read("m.py")


ENDS = """
    def first_word(text):
        words = text.strip().lower().split()
        return "".join(words[0]).title()

    def first_shout(text):
        words = text.strip().lower().split()
        return "".join(words[0]).upper()

    def head(words):
        return words[0]
"""


@pytest.mark.parametrize("is_tested", [True, False])
def test_the_fix_of_a_crash_is_carried_to_a_copy_that_a_test_checks(project, is_tested):
    project.write("m.py", ENDS)
    tests = "import m\n\ndef test_shout():\n    assert m.first_shout('a b') == 'A'\n"
    project.write("tests/test_m.py", tests * is_tested)
    request = project.issue("Crash", "`first_word('')` should return ''.")

    result = project.fill({}, request=request)

    names = ["first_word", "first_shout"][: 1 + is_tested]
    assert ([o.task.name for o in result.outcomes], result.verdict) == (names, Verdict.VERIFIED)
    assert project.read("m.py").count("words[:1]") == len(names)
    assert ("crashed in `first_word`" in summary(result)) == is_tested


BAG = '''
    class Bag:
        """Holds things."""

        def __init__(self, things):
            self._things = list(things)
'''


def test_a_special_method_that_a_class_lacks_is_written(project):
    project.write("m.py", BAG)
    request = project.issue("TypeError", "```python\nassert len(Bag('abc')) == 3\n```")

    result = project.fill({"Bag": ["return len(self._things)"]}, request=request)

    assert (result.verdict, result.reproduction.suspects[0].name) == (
        Verdict.VERIFIED,
        "Bag.__len__",
    )
    added = "\n    def __len__(self):\n        return len(self._things)\n"
    assert project.read("m.py") == textwrap.dedent(BAG).lstrip() + added
    assert "1 passed" in project.pytest().stdout


def test_a_class_is_made_fit_for_type_hints_by_rule(project):
    project.write("m.py", BAG)
    body = "```python\ndef empty(bag: Bag[int]):\n    pass\n```\n"
    body += "```\nTypeError: type 'Bag' is not subscriptable\n```"

    result = project.fill({}, request=project.issue("Hints crash", body), push="plausible")

    assert (result.verdict, project.model.opened) == (Verdict.PLAUSIBLE, 0)
    assert project.run("-c", "import m; print(m.Bag[int]('ab')._things)").stdout == "['a', 'b']\n"


def test_a_test_that_every_fix_fails_is_named(project):
    project.write("m.py", "def over(n):\n    return n > 10\n")
    project.write("test_m.py", "from m import over\n\ndef test_ten():\n    assert not over(10)\n")

    result = project.fill({}, request=project.issue("Off by one", "`over(10)` should return True."))

    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert "Every fix that met the report fails `test_m.py::test_ten`" in summary(result)


@pytest.mark.parametrize("line", ["fee(1,\n", ">>> fee(1,\n" + "fee(2,\n" * 40])
def test_a_long_report_of_unclosed_calls_is_not_parsed_over_and_over(monkeypatch, line):
    parsed = []
    monkeypatch.setattr(listing, "parse", lambda text: parsed.append(text) or parse(text))
    text = "\n".join((line * 300).split("\n")[:300])

    assert listing.listing(text).code.strip() == ""
    assert sum(map(len, parsed)) < 10 * len(text)


def test_without_a_fix_there_is_a_failing_test_and_places_to_look(project):
    project.write("m.py", FEE)
    heard = []
    model = ScriptedModel()

    result = pipeline.run(
        project.root,
        project.issue(*WRONG_FEE),
        Settings(),
        Silent(),
        open_model=model.open,
        on_reproduced=lambda found: heard.append((found, model.opened)),
    )

    assert heard == [(result.reproduction, 0)]
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    shown = summary(result, files="https://example.test/blob/abc")
    assert "reproduced on this commit" in shown
    assert "assert fee(70) == 13" in shown
    assert "(https://example.test/blob/abc/m.py#L2)" in shown
    assert len(shown) < 700
    found = json.loads(json.dumps(result_document(result)))["reproduction"]
    assert (found["observed"], found["expected"]) == ("returned 25", "return 13")
    assert found["suspects"] == [{"name": "fee", "path": "m.py", "line": 2}]


def test_a_constant_that_the_failing_line_reads_is_a_suspect_and_is_fixed(project):
    project.write(
        "m.py", "_UNITS = {'m': 60, 'h': 360}\n\ndef seconds(unit):\n    return _UNITS[unit]\n"
    )

    result = project.fill({}, request=project.issue("Hours", "`seconds('h')` should be 3600."))

    assert [outcome.task.name for outcome in result.outcomes] == ["_UNITS"]
    assert "'h': 3600" in project.read("m.py")


SAVING = """
    def over(n):
        return n > 10

    def note(path):
        with open(path, "w") as file:
            file.write("x")
        return 10
"""


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("import os\nover(int(os.environ.get('N', 10)))", "uses `os`"),
        ("over(eval('10'))", "uses `eval`"),
        ("over(over.__globals__.get('n', 10))", "uses `__globals__`"),
        ("over(note('/dev/null'))", "writes a file"),
    ],
)
def test_a_test_that_reaches_outside_is_shown_and_not_committed(project, script, why):
    project.write("m.py", SAVING)
    request = project.issue("Off by one", f"```python\n{script}\n```\nIt should return True.")

    result = project.fill({}, request=request)

    assert [change.path for change in result.changes] == ["m.py"]
    assert why in result.outcomes[0].warnings[0]
    assert "def test_report" in summary(result)


def test_reading_runs_nothing_and_shell_lines_are_never_run(project, tmp_path):
    project.write("m.py", FEE)
    mark = tmp_path / "mark"
    body = f"```\n$ touch {mark}\npip install fees\n>>> open({str(mark)!r}, 'w')\n>>> fee(70)\n```"

    request = intake.from_issue(project.root, "Wrong fee", body)

    assert request.report.code == f"open({str(mark)!r}, 'w')\nfee(70)"
    assert not project.fill({}, request=request).reproduction.reproduced
    assert not mark.exists()


@pytest.mark.parametrize(
    "script", ["open({!r}, 'w')\nsplit(1, 0)", "split(len([open({!r}, 'w')]), 1) == 5"]
)
def test_without_the_sandbox_a_reporters_code_is_not_run(project, tmp_path, script):
    project.write("m.py", SPLIT)
    mark = tmp_path / "mark"
    request = project.issue("Crash", f"```python\n{script.format(str(mark))}\n```")

    result = pipeline.run(project.root, request, Settings(), Silent(), sandboxed=False)

    assert (result.reproduction, mark.exists()) == (None, False)
    assert "--no-sandbox" in result.question


def test_without_the_sandbox_only_inputs_that_someone_wrote_are_tried(project, tmp_path):
    log = tmp_path / "log"
    noting = f"    with open({str(log)!r}, 'a') as file:\n        print(n, file=file)\n"
    project.write("m.py", f"def over(n):\n{noting}    return n > 10\n")
    request = project.issue("Off by one", "`over(10)` should return True.")

    result = pipeline.run(
        project.root,
        request,
        Settings(),
        Silent(),
        open_model=ScriptedModel().open,
        sandboxed=False,
    )

    assert result.verdict is Verdict.VERIFIED
    assert set(log.read_text().split()) == {"10"}
