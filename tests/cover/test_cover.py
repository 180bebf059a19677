"""Tests for code that people wrote: what is pinned, and what must not be."""

import re

from bot.cover import report
from bot.task import Completion, Sample, Verdict

FEE = """
    def fee(age: int) -> int:
        if age < 18:
            return 5
        return 12
"""


def functions(result):
    return {f.site.name: f for file in result.files for f in file.functions}


def test_every_kind_of_input_is_made_and_the_tests_catch_a_moved_boundary(project, covering):
    project.write(
        "shop.py",
        """
        import re
        from dataclasses import dataclass
        from datetime import date
        from enum import Enum

        CODE = re.compile(r"[A-Z]{2}-\\d{4}")

        class Size(Enum):
            SMALL = 1
            LARGE = 2

        @dataclass
        class Item:
            size: Size
            price: int

        def cost(item: Item, day: date) -> int:
            if item.size is Size.LARGE and day.month == 12:
                return item.price * 2
            return item.price

        def is_code(text):
            if CODE.fullmatch(text.strip()):
                return "yes"
            return "no"

        def evens(numbers):
            for number in numbers:
                if number > 4217:
                    return
                yield number

        async def twice(n: int) -> int:
            return n * 2

        class Stack:
            def __init__(self):
                self._items = []

            def push(self, item):
                self._items.append(item)

            def pop(self):
                if len(self._items) < 2:
                    raise LookupError("keep one")
                return self._items.pop()
        """,
    )
    code = project.read("shop.py")

    result = covering()

    assert project.read("shop.py") == code
    assert {name: f.after.missed_lines for name, f in functions(result).items()} == dict.fromkeys(
        ("cost", "is_code", "evens", "twice", "Stack.__init__", "Stack.push", "Stack.pop"), ()
    )
    assert "pin what the code did" in project.read("tests/test_shop.py")
    assert project.pytest().returncode == 0
    for old, new in (("> 4217", ">= 4217"), ("< 2", "< 3"), ("price * 2", "price * 3")):
        project.write("shop.py", code.replace(old, new).encode())
        assert project.pytest().returncode == 1, new


def test_only_what_the_present_tests_miss_is_added_to_their_file(project, covering):
    project.write("prices.py", FEE)
    theirs = "from prices import fee\r\n\r\n\r\ndef test_fee():\r\n"
    theirs += "\tassert [fee(3), fee(18), fee(40)] == [5, 12, 12]\r\n"
    project.write("test_prices.py", theirs.encode())

    (file,) = covering().files

    written = project.read("test_prices.py")
    assert (file.test_path, file.tests) == ("test_prices.py", 1)
    assert written.startswith(theirs)
    assert "\tassert fee(17) == 5\r\n" in written
    assert file.caught_before < file.caught_after
    assert covering().changes == ()


def test_nothing_that_depends_on_its_surroundings_is_pinned(project, covering):
    project.write(
        "world.py",
        """
        import datetime, logging, os, random, sqlite3, subprocess, time
        import places

        seen = []
        YEAR = datetime.date.today().year
        NEXT = YEAR + 1

        def is_late(n: int): return time.time() > n
        def century(): return datetime.date.today().year // 100
        def pick(n: int): return random.randrange(1) + n
        def exists(name: str): return os.path.exists("no-" + name)
        def level(): return os.environ.get("NO_SUCH_LEVEL", "low")
        def save(text: str): open("out.txt", "w").close()
        def start(): return subprocess.call(["true"])
        def note(n: int): seen.append(n)
        def age(born: int): return NEXT - born
        def data(): return places.BASE + "/data"
        def store(): return sqlite3.connect("shop.db").total_changes
        def where(): return repr(object())
        def order(): return list({"north", "south", "east", "west"})

        def plain(n: int):
            logging.getLogger().error("called")
            return n + 1
        """,
    )
    project.write("places.py", "BASE = __file__\n")

    result = covering()

    assert set(re.findall(r"::(\w+)", project.read("tests/test_world.py"))) == {"plain"}
    remarks = {name: f.remark for name, f in functions(result).items()}
    assert remarks["is_late"] == remarks["century"] == "reads the clock"
    assert (remarks["pick"], remarks["save"]) == ("uses chance", "writes a file")
    assert (remarks["start"], remarks["note"]) == ("starts a process", "changes the module's state")
    assert not (project.root / "out.txt").exists()


def test_a_crash_and_a_contradicted_docstring_are_shown_and_not_pinned(project, covering):
    project.write(
        "stats.py",
        '''
        def mean(numbers: list[int]) -> float:
            return sum(numbers) / len(numbers)

        def double(n: int) -> int:
            """
            >>> double(4)
            8
            """
            return n + 2
        ''',
    )

    result = covering()

    found = functions(result)
    assert [(f.case, f.got[:24]) for f in found["mean"].findings] == [
        ("mean([])", "raised ZeroDivisionError")
    ]
    assert [f.got for f in found["double"].findings] == ["returned 6, against its docstring"]
    tests = project.read("tests/test_stats.py")
    assert "ZeroDivisionError" not in tests
    assert not re.search(r"(double|param)\(4[,)]", tests)
    assert "`mean([])` raised ZeroDivisionError" in report.markdown(result)


def test_code_that_loops_exits_or_eats_memory_costs_only_its_own_tests(project, covering):
    hard = "def spin():\n    while True: pass\ndef huge(): return 9**9**9\n"
    hard += "def eat(): return [0] * 10**11\ndef leave(): __import__('os')._exit(0)\n"
    project.write("prices.py", FEE)
    project.write("prices.py", (project.read("prices.py") + hard).encode())

    result = covering()

    assert functions(result)["fee"].after.missed_lines == ()
    assert project.pytest().returncode == 0


def test_a_project_of_unittest_gets_unittest(project, covering):
    project.write("prices.py", FEE)
    project.write(
        "test_prices.py",
        """
        import unittest

        class OtherTests(unittest.TestCase):
            def test_sum(self):
                self.assertEqual(1 + 1, 2)
        """,
    )

    covering()

    assert "pytest" not in project.read("test_prices.py")
    done = project.run("-m", "unittest")
    assert done.returncode == 0
    assert "Ran 1 test" not in done.stderr


def test_a_pinned_result_gives_way_to_a_persons_example(project, covering):
    project.write("prices.py", FEE)
    covering()
    assert "18" in project.read("tests/test_prices.py")

    request = project.worded("Fix fee", "`fee(18)` should return `5`.")
    result = project.fill({"fee": ["return 5 if age <= 18 else 12"]}, request=request)

    assert (result.verdict, result.outcomes[0].evidence.project_tests) == (Verdict.VERIFIED, 0)
    assert project.pytest().returncode == 0


def test_the_model_is_asked_for_a_branch_that_stays_unreached(project, covering):
    class Model:
        name = "scripted"

        def complete(self, messages, *arguments, **options):
            assert '`return "open"`' in messages[0].content
            unsafe = '__import__("os").getcwd()[:0] + "emases nepo") == 1'
            texts = [unsafe, '"emases nepo") == "shut"']
            return Completion(tuple(Sample(text, 1, 0, True) for text in texts), 1)

        def close(self):
            pass

    project.write(
        "door.py",
        """
        def knock(word: str) -> str:
            if word[::-1].encode().hex() == "6f70656e20736573616d65":
                return "open"
            return "shut"
        """,
    )

    result = covering(open_model=lambda *_: Model(), time_limit=300)

    assert (result.model, functions(result)["knock"].after.missed_lines) == ("scripted", ())
    assert "__import__" not in project.read("tests/test_door.py")
    assert project.pytest().returncode == 0


def test_a_module_that_cannot_be_imported_is_named_with_the_cause(project, covering):
    project.write("broken.py", "import no_such_package\n\ndef one():\n    return 1 + 0\n")

    result = covering()

    assert result.changes == ()
    assert "No module named 'no_such_package'" in result.skipped[0].reason
