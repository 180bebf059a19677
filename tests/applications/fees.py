"""One small module, as a stub and with a fault, for tests of what goes on around it."""

STUB = '''
    def fee(days):
        """The fee for a late book.

        >>> fee(2)
        6
        """
        raise NotImplementedError
'''
BARE = 'def fee(days):\n    """The fee for a late book."""\n    raise NotImplementedError\n'
RIGHT = "return days * 3"
WRONG = "return days + 4"  # it passes the example

# `fee(10)` should be 30. The fix below passes that, and changes `fee(20)` from 50.
FAULTY = "def fee(days):\n    return 50 if days // 20 else days\n"
BREAKING = "return days * 3"
REPORT = ("fee is wrong", "`fee(10)` returns 10, but should return 30.")


def fill(project, *bodies, **settings):
    (outcome,) = project.fill({"fee": bodies}, **settings).outcomes
    return outcome


def unchecked(outcome):
    """The causes by test. Each test is also named in a warning."""
    found = {test.case: test.got for test in outcome.evidence.unchecked}
    assert all(any(test in text for text in outcome.warnings) for test in found.keys() - {"."})
    return found
