"""A project that configures mypy has its change checked, or is told why not."""

import pytest

from tests.environment.making import venv, wheel

STUB = 'def double(n):\n    """double(2) -> 4"""\n    raise NotImplementedError\n'
FINDS = """
import sys, pathspec
print(f"a.py:3: error: Found with pathspec {pathspec.version}  [misc]")
sys.exit(1)
"""
STOPS = "import sys\nprint('pyproject.toml:1: error: Error importing plugin \"orm\"')\nsys.exit(2)"


@pytest.fixture
def fill(project):
    project.write("pyproject.toml", "[tool.mypy]\nstrict = true\n")
    project.write("a.py", STUB)
    return lambda: project.fill({"double": ["return n * 2"]}, strategy="direct")


def test_an_environment_without_mypy_is_lent_one_with_its_own_packages(project, wheels, fill):
    site = venv(project.root / ".venv", {"pathspec.py": "version = '0.1'"})
    wheel(wheels, "pathspec", "1.0")
    wheel(wheels, "mypy", code=FINDS, requires="pathspec>=1")

    result = fill()

    assert result.notices == ()
    assert result.outcomes[0].warnings == (
        "`a.py:3` has a finding: `mypy: Found with pathspec 1.0  [misc]`",
    )
    assert not (site / "mypy.py").exists()


def test_a_mypy_that_stops_is_quoted(wheels, fill):
    wheel(wheels, "mypy", code=STOPS)

    assert fill().notices == (
        "The change was not checked with mypy: it stopped with "
        '`pyproject.toml:1: error: Error importing plugin "orm"`.',
    )


def test_a_mypy_that_cannot_be_had_is_named_with_the_remedy(fill):
    cause, unchecked = fill().notices

    assert cause.startswith("mypy could not be installed for Python 3.")
    assert unchecked.endswith("it is not installed. Add it to the project's environment.")
