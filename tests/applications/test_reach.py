"""Every test that reaches a change is found, wherever and whenever it runs."""

from pathlib import Path

import pytest

from bot.budget import Budget
from bot.judge.last_check import last_check
from bot.judge.unchecked import unchecked as not_counted
from bot.runs.pytest_run import TestRun
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.task import Candidate, Verdict
from tests.applications.fees import BREAKING, FAULTY, REPORT, RIGHT, STUB, WRONG, fill, unchecked
from tests.environment.making import workspace

MAIN = "\n\nif __name__ == '__main__':\n    print(fee(5))\n"
ELSEWHERE = {
    "a subprocess": "run('-Ic', 'import fees; print(fees.fee(5))', env={})",
    "a module": "run('-m', 'fees')",
    "a script": "run('fees.py')",
    "a forked worker": "in_worker('fork')",
    "a fork server": "in_worker('forkserver')",
}
TEST = """
import multiprocessing, subprocess, sys

def run(*arguments, **options):
    return int(subprocess.check_output([sys.executable, *arguments], **options))

def work(end):
    import fees
    end.send(fees.fee(5))

def in_worker(method):
    ours, theirs = multiprocessing.Pipe()
    worker = multiprocessing.get_context(method).Process(target=work, args=[theirs])
    worker.start()
    theirs.close()
    return ours.recv()

def test_fee():
    assert {} == 15
"""


@pytest.mark.parametrize("call", ELSEWHERE.values(), ids=ELSEWHERE)
def test_a_test_binds_though_it_calls_the_stub_in_another_process(project, call):
    project.write("fees.py", STUB)
    project.write("fees.py", project.read("fees.py") + MAIN)
    project.write("test_fee.py", TEST.replace("{} ==", f"{call} =="))
    outcome = fill(project, WRONG, RIGHT)
    assert (outcome.evidence.project_tests, outcome.warnings) == (1, ())
    assert RIGHT in project.read("fees.py")


def test_a_pool_binds_or_is_named_where_it_cannot_run(project):
    project.write("fees.py", STUB)
    project.write(
        "test_fee.py",
        """
        import multiprocessing
        from fees import fee

        def test_fee():
            with multiprocessing.Pool(1) as pool:
                assert pool.map(fee, [5]) == [15]
        """,
    )
    system = Path("/usr/bin/python3")  # which any uid can reach
    outcome = fill(project, WRONG, python=str(system) if system.exists() else None)
    # Its locks need shared memory, which only a sandbox with a uid of its own allows.
    is_refused = "PermissionError" in unchecked(outcome).get("test_fee.py::test_fee", "")
    assert outcome.verdict is (Verdict.VERIFIED if is_refused else Verdict.UNSOLVED)


def fix(project, **settings):
    request = project.worded(*REPORT)
    (outcome,) = project.fill({"fee": [BREAKING]}, request=request, **settings).outcomes
    return outcome


@pytest.fixture
def faulty(project):
    project.write("fees.py", FAULTY)
    project.write("desk.py", "import fees\n\ndef bill(days):\n    return fees.fee(days)\n")
    return project


def test_a_fix_is_not_sure_while_a_test_of_it_needs_a_socket(faulty):
    test = "import socket, desk\n\ndef test_bill():\n    socket.socket()\n    desk.bill(20)\n"
    faulty.write("test_desk.py", f"\ufeff{test}".replace("\n", "\r\n"))  # as Notepad saves it
    outcome = fix(faulty)
    assert outcome.verdict is Verdict.VERIFIED
    assert unchecked(outcome) == {"test_desk.py::test_bill": "needs the network or a server"}


SLOW = """
import time, desk, pytest

@pytest.mark.parametrize("n", range({rows}))
def test_wait(n):
    time.sleep(0.2)

def test_late():
    assert desk.bill(20) == 50
"""


def assert_the_late_test_blocks(outcome):
    assert outcome.verdict is Verdict.UNSOLVED
    assert "test_desk.py::test_late" in f"{outcome.reason}{outcome.evidence.failures}"


def test_a_test_that_the_first_run_had_no_time_for_is_run_on_the_winner(faulty, monkeypatch):
    monkeypatch.setattr("bot.pipeline._SURVEY_SHARE", 0.001)
    faulty.write("test_desk.py", SLOW.format(rows=8))
    assert_the_late_test_blocks(fix(faulty))


def test_a_test_behind_much_output_is_run(faulty):
    faulty.write("pytest.ini", "[pytest]\naddopts = -s\n")
    faulty.write(
        "test_desk.py", SLOW.format(rows=1).replace("time.sleep(0.2)", "print('x' * 2**21)")
    )
    assert_the_late_test_blocks(fix(faulty))


def test_the_likeliest_test_goes_first_and_those_that_are_cut_off_are_named(project):
    project.write("fees.py", STUB)
    project.write("test_a.py", SLOW.format(rows=500).replace("desk", "fees").split("def test_l")[0])
    project.write("test_z.py", "from fees import fee\n\ndef test_fee():\n    assert fee(5) == 15\n")
    outcome = fill(project, WRONG, RIGHT, time_limit=12, total_time_limit=20)
    assert (outcome.verdict, outcome.evidence.project_tests) == (Verdict.VERIFIED, 1)
    assert "more may reach this code" in outcome.warnings[0]
    assert "raise total-time-limit" in outcome.warnings[0]


def test_a_result_is_looked_up_without_reading_the_others():
    class Counting(dict):
        scans = 0

        def items(self):
            self.scans += 1
            return super().items()

    ids = [f"test_{n // 10}.py::test_{n}" for n in range(100)]
    tests = Counting({test: PytestRecord(id=test, state="passed") for test in ids})
    run = TestRun(tests, True, "", 0)
    assert [len(run.of(selector)) for selector in (*ids, "test_3.py", "test_4.py")] == [
        *[1] * 100,
        *(10, 10),
    ]
    assert tests.scans == 1


def test_a_test_that_passed_before_is_named_if_the_last_check_is_cut_off_before_it(faulty):
    wait = "time.sleep(60 * (desk.bill(10) == 30))"
    tests = f"def test_wait():\n    {wait}\n\ndef test_late():\n    desk.bill(1)\n"
    faulty.write("test_desk.py", f"import time, desk\n\n{tests}")
    (task,) = faulty.worded(*REPORT).tasks
    with workspace(faulty.root, "fees.py") as space:
        suite = Suite(Tree(space, []), "")
        suite.survey([task], 30)
        version = suite.tree.version({task: Candidate(BREAKING)})
        run = last_check(suite, version, [task], TestRun({}, True, "", 0), (), Budget(2))
        named = [test.case for test in not_counted(suite, task, run)]
    assert named == ["test_desk.py::test_wait", "test_desk.py::test_late"]
