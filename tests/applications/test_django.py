"""Django projects, with pytest-django and with manage.py alone."""

import pytest

from bot import intake
from bot.task import Verdict
from tests.applications.shop import LABEL, django_environment, lay_out, manage_test

pytestmark = pytest.mark.rows

STORED = ('>>> _ = Author.objects.create(first="A", last="B")', ">>> Author.objects.get().label()")
UNSAVED = ('>>> Author(first="A", last="B").label()', "'B, A'")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return django_environment(tmp_path_factory.mktemp("django") / "env")


def fill(project, python, *bodies):
    (outcome,) = project.fill({"label": [*bodies, LABEL]}, python=str(python)).outcomes
    assert outcome.verdict is Verdict.VERIFIED, outcome.reason
    return outcome


def test_manage_py_alone_runs_the_new_tests_with_their_database(project, python):
    lay_out(project.root, *STORED, "'B, A'")
    outcome = fill(project, python, "return self.last + ', A'")
    assert (outcome.evidence.examples, outcome.evidence.project_tests) == (1, 1)
    assert (outcome.test_path, outcome.warnings) == ("books/tests.py", ())
    assert b"Ran 2 tests" in (said := manage_test(python, project.root))
    assert b"\nOK\n" in said
    assert "db.sqlite3" not in project.snapshot()


def test_pytest_django_is_followed_where_it_is_set_up(project, python):
    lay_out(project.root, *UNSAVED)
    (project.root / "manage.py").unlink()
    options = "DJANGO_SETTINGS_MODULE = site_settings\npython_files = tests.py test_*.py"
    project.write("pytest.ini", f"[pytest]\n{options}\n")
    outcome = fill(project, python)
    assert (outcome.evidence.project_tests, outcome.warnings) == (1, ())
    assert "class AuthorLabelTests(SimpleTestCase):" in project.read(outcome.test_path)


def test_the_examples_count_where_the_database_is_a_server(project, python):
    lay_out(project.root, *UNSAVED)
    backend = """
        import socket
        from django.db.backends.sqlite3 import base

        class DatabaseWrapper(base.DatabaseWrapper):
            def get_new_connection(self, parameters):
                socket.socket()
    """
    project.write("server/base.py", backend)
    settings = project.read("site_settings.py")
    project.write("site_settings.py", settings.replace("django.db.backends.sqlite3", "server"))
    assert [task.name for task in intake.scan(project.root).tasks] == ["Author.label"]
    outcome = fill(project, python)
    assert "books/tests.py::AuthorTests::test_label" in outcome.warnings[0]
    assert "needs the network or a server" in outcome.warnings[0]
    assert "(SimpleTestCase):" in project.read(outcome.test_path)
