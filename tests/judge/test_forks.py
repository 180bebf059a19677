"""Candidates are checked in forks of one parent, with the results of a fresh start."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from bot import intake
from bot.budget import Budget
from bot.environment.resident import Resident
from bot.judge.trials import run_checks
from bot.runs.bodies import BodyRunner
from bot.runs.suite import Suite
from bot.runs.variants import sift
from bot.runs.versions import Tree
from bot.task import Candidate, Example
from bot.transcript import Transcript
from tests.applications import shop
from tests.environment.making import workspace

STUB = '''
def fee(n):
    """The fee.

    >>> fee(5)
    15
    """
    raise NotImplementedError


def later(n):
    return fee(n) // n
'''
TEST = "from fees import later\n\ndef test_fee():\n    assert later(2) == 3\n"
RIGHT, WRONG = "return n * 3", "return n + 10"


class Checker:
    """Has checked a wrong body once, so that the next check may fork."""

    def __init__(self, space, root, answers, first):
        (self.task,) = intake.scan(root).tasks
        self.space, self.answers = space, answers
        self.suite = Suite(Tree(space, [self.task]), "", Budget(100))
        self.suite.survey([self.task], 30)
        self.first = self(first)

    def __call__(self, body, *imports, seconds=30):
        self.answers.clear()
        task, tests = self.task, self.suite.reaching(self.task)
        patch = {task: Candidate(body, imports)}
        return run_checks(self.suite, patch, task, task.examples, tests, (), seconds)

    @property
    def forked(self):
        return set(self.answers) == {"done"}


@pytest.fixture
def checker(project, monkeypatch):
    answers, ask = [], Resident.ask
    monkeypatch.setattr(Resident, "ask", lambda *a: answers.append(ask(*a)) or answers[-1])

    def make(module=STUB, test=TEST, first=WRONG, path="fees.py", **settings):
        if path == "fees.py":
            project.write(path, module)
            project.write("test_fees.py", test)
        space = stack.enter_context(workspace(project.root, path, **settings))
        return Checker(space, project.root, answers, first)

    with ExitStack() as stack:
        yield make


def test_each_fork_has_its_own_body_imports_and_lines(checker):
    check = checker()
    assert (check("return math.floor(n * 3.1)", "import math").passed, check.forked) == (2, True)
    assert "NameError" in check("return math.floor(n * 3.1)").failures[0].got
    # The function below it has moved down, and an error in it is still not the site's.
    failed = check("if n == 2:\n    n = None\n    return n\nreturn n * 3")
    assert (failed.records["test_fees.py::test_fee"].raised_in, check.forked) == ((), True)
    raised = check("if n == 2:\n    pass\n    pass\n    pass\n    n.real.no\nreturn n * 3")
    assert raised.records["test_fees.py::test_fee"].raised_in == ("fees.py::fee",)


def test_what_one_candidate_leaves_in_memory_or_temporary_files_is_gone(checker):
    test = """
        import os, random, tempfile
        from fees import fee
        random.seed(1)
        SEEN = []

        def test_fee():
            SEEN.append(fee(2))
            os.mkdir(os.path.join(tempfile.gettempdir(), "made"))
            assert (SEEN, random.random()) == ([6], random.Random(1).random())
    """
    check = checker(test=test)
    assert [check(body).viable for body in (WRONG, RIGHT, RIGHT)] == [False, True, True]
    assert check.forked


def test_a_method_may_begin_to_use_super(checker):
    module = "class Fee(int):\n    def bit_length(self):\n        raise NotImplementedError\n"
    test = "from fees import Fee\n\ndef test_fee():\n    assert Fee(4).bit_length() == 4\n"
    check = checker(module, test, "return 0")
    assert (check("return super().bit_length() + 1").passed, check.forked) == (1, True)


@pytest.mark.parametrize("old", ["return 0", "return super().bit_length()"])
def test_variants_of_a_method_are_swapped_in_a_fork_without_another_import(checker, old):
    module = """
        import os
        os.environ["IMPORTS"] = os.environ.get("IMPORTS", "") + "x"

        class Fee(int):
            def bit_length(self):
                raise NotImplementedError
    """
    check = checker(module, "", "return 0")
    runner = BodyRunner(check.suite.tree, check.task, Budget(30), Transcript(None))
    variants = [Candidate(f"return {code}") for code in ("3", "4", "super().bit_length() + 1")]
    wanted, probe = Example("Fee(4).bit_length()", "4"), Example("os.environ['IMPORTS']")
    check.answers.clear()

    found = sift(runner, Candidate(old), variants, [wanted], [probe], seconds=20, trace=True)

    assert check.forked
    assert {v: got.value for v, (got,) in found.passing.items()} == dict.fromkeys(
        variants[1:], "'x'"
    )


UNFIT = {
    "it is called at import": (STUB + "\nTABLE = {2: fee(2)}\n", "fees.TABLE[2]", ""),
    "a copy of its code runs": (STUB + "\nCODE = [fee.__code__]\n", "copy(2)", ""),
    "a test writes to the tree": (STUB, "fees.fee(2) + open('out.txt', 'x').write('')", ""),
    "a test starts a process": (STUB, "fees.fee(2) + os.system('echo > out.txt')", ""),
    "a database is a file": (STUB, "fees.fee(2) + stored()", "DB = sqlite3.connect(FILE)"),
    "a thread is at work": (STUB, "POOL.submit(fees.fee, 2).result(5)", "POOL.submit(int)"),
    "the tests note the time": (STUB, "fees.fee(2)", "NOW = time.time()"),
}
AROUND = """
import os, sqlite3, tempfile, time, types
from concurrent.futures import ThreadPoolExecutor
import fees
POOL, FILE = ThreadPoolExecutor(1), tempfile.mktemp()
{}

def copy(n):
    return types.FunctionType(fees.CODE[0], vars(fees))(n)

def stored():
    return len(DB.execute("create table t (a)").fetchall())

def test_fee():
    assert {} == 6
"""


@pytest.mark.parametrize(("module", "value", "start"), UNFIT.values(), ids=UNFIT)
def test_it_starts_afresh_where_a_fork_could_answer_otherwise(checker, module, value, start):
    check = checker(module, AROUND.format(start, value))
    assert (check(RIGHT).passed, check.forked) == (2, False)
    assert not (check.space.root / "out.txt").exists()


def test_a_parent_cannot_write_to_the_copy_even_unseen(checker):
    check = checker()
    body = "ctypes.CDLL(None).creat(b'out.txt', 0o644)\nreturn n * 3"
    assert (check(body, "import ctypes").passed, check.forked) == (2, True)
    assert not (check.space.root / "out.txt").exists()


ENDS = {
    "os.kill(os.getsid(0), 9)\nos._exit(1)": "ended the process",
    "print('x' * 2**21)\nreturn n * 3": "flooded its output",
}


@pytest.mark.parametrize(("body", "fault"), ENDS.items(), ids=ENDS.values())
def test_a_candidate_that_ends_the_parent_costs_the_next_nothing(checker, body, fault):
    check = checker()
    check(WRONG)
    assert fault in check(body, "import os").fault
    assert (check(RIGHT).passed, check.forked) == (2, True)


def test_a_late_fork_is_not_given_the_results_of_the_one_before(checker):
    check = checker()
    assert check(RIGHT).viable
    late = check("time.sleep(9)\nreturn n * 3", "import time", seconds=0.3)
    assert (late.passed, late.viable, check.answers) == (0, False, ["late"])


def test_no_parent_outlives_its_workspace(checker):
    check = checker()
    pid = check("raise ValueError(os.getsid(0))", "import os").failures[0].got.split()[-1]
    assert Path("/proc", pid).exists()
    check.space.close()
    assert not Path("/proc", pid).exists()


def test_django_makes_its_database_once_and_each_fork_finds_it_clean(project, checker, tmp_path):
    python = shop.django_environment(tmp_path / "env")
    made = '>>> Author.objects.create(first="Ada", last="King").label()'
    shop.lay_out(project.root, made, "'King, Ada'")
    check = checker(path="books/models.py", first=shop.LABEL, python=str(python))
    body = f"Author.objects.create()\nassert Author.objects.count() == 2\n{shop.LABEL}"
    assert [check(body).passed for _ in range(2)] == [2, 2]
    assert check.forked


PASSWORDS = """
    import _hashlib, base64, hashlib
    from unittest import mock

    from django.contrib.auth import hashers
    from django.test import SimpleTestCase

    from books.models import Author

    hashers.PBKDF2PasswordHasher.iterations = 50


    def by_hand(salt, derive=_hashlib.pbkdf2_hmac):
        digest = base64.b64encode(derive("sha256", b"secret", salt.encode(), 50)).decode()
        return f"pbkdf2_sha256$50${salt}${digest}"


    class Passwords(SimpleTestCase):
        def setUp(self):
            Author().label()
            self.made = hashers.make_password("secret")

        def test_only_the_password_matches(self):
            assert hashers.check_password("secret", self.made)
            assert not hashers.check_password("other", self.made)
            assert not hashers.check_password("secret", self.made.replace("$50$", "$51$"))

        def test_stored(self):
            assert hashers.check_password("secret", by_hand("stored"))

        def test_chosen_salt(self):
            assert hashers.make_password("secret", "chosen") == by_hand("chosen")
            with mock.patch.object(hashers, "get_random_string", return_value="mocked"):
                assert hashers.make_password("secret") == by_hand("mocked")

        def test_worked_out_again(self):
            assert self.made == by_hand(self.made.split("$")[2], hashlib.pbkdf2_hmac)

        def test_all_rounds(self):
            assert self.made == by_hand(self.made.split("$")[2])
"""


def test_only_a_fork_cuts_the_rounds_and_only_for_a_random_salt(project, checker, tmp_path):
    python = shop.django_environment(tmp_path / "env")
    shop.lay_out(project.root)
    project.write("books/tests.py", PASSWORDS)
    check = checker(path="books/models.py", first=shop.LABEL, python=str(python))
    assert (check.first.passed, check.first.viable) == (5, True)
    records = check(shop.LABEL).records
    assert (len(records), check.forked) == (5, True)
    failed = [test for test, record in records.items() if record.state != "passed"]
    assert failed == ["books/tests.py::Passwords::test_all_rounds"]
