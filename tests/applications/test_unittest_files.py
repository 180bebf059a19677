"""A project without pytest gets unittest files, which a later run reads back."""

from bot import intake
from bot.task import Request, Verdict

STUB = '''
    def shares(total: float, parts: int) -> list[float]:
        """Split evenly.

        >>> shares(0.3, 3)
        [0.1, 0.1, 0.1]
        >>> shares(1, 0)
        Traceback (most recent call last):
        ZeroDivisionError: division by zero
        """
        raise NotImplementedError
'''
OLD = "import unittest\n\nclass Old(unittest.TestCase):\n    def test_it(self):\n        pass\n"
OWN = "\n    def test_mine(self):\n        # A person's\n        self.assertTrue(math.pi)\n"


def test_a_persons_method_stays_when_a_case_is_added(project):
    project.write("money.py", STUB)
    project.write("tests.py", OLD)
    (outcome,) = project.fill({"shares": ["return [total / parts] * parts"]}).outcomes
    assert (outcome.test_path, outcome.warnings) == ("tests.py", ())
    text = project.read(outcome.test_path)
    assert "pytest" not in text
    project.write(outcome.test_path, text.replace("import unittest", "import math, unittest") + OWN)

    task = intake.function_at(project.root, "money.py", 1)
    request = Request((intake.with_comment(task, "shares(4, 2) == [2, 2]", "ann"),))
    assert project.fill({}, request=request).verdict is Verdict.VERIFIED

    text = project.read(outcome.test_path)
    assert (OWN in text, text.count("def assert_close"), text.count("class ")) == (True, 1, 2)
    said = project.run("-m", "unittest").stderr
    assert ("Ran 5 tests" in said, said.split()[-1]) == (True, "OK")
