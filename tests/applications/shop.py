"""A small Django project, with an environment that has Django and no pytest."""

import importlib.util
import subprocess
from pathlib import Path

from tests.environment.making import lay, venv

MODELS = '''\
from django.db import models


class Author(models.Model):
    first = models.CharField(max_length=20)
    last = models.CharField(max_length=20)

    def label(self):
        """The last name, a comma and a space, and the first name.{}"""
        raise NotImplementedError
'''
LABEL = 'return f"{self.last}, {self.first}"'
TESTS = """\
from django.test import TestCase

from books.models import Author


class AuthorTests(TestCase):
    @classmethod
    def setUpTestData(cls):
        Author.objects.create(first="Ada", last="King")

    def test_label(self):
        self.assertEqual(Author.objects.get().label(), "King, Ada")
"""
FILES = {
    "manage.py": """\
        import os
        import sys

        if __name__ == "__main__":
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
            from django.core.management import execute_from_command_line

            execute_from_command_line(sys.argv)
    """,
    "site_settings.py": """\
        INSTALLED_APPS = ["books"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    """,
    "books/__init__.py": "",
    "books/tests.py": TESTS,
}


def models(*example):
    lines = "".join(f"\n        {line}" for line in example)
    return MODELS.format(f"\n{lines}\n        " if example else "")


def django_environment(folder):
    """Returns its Python."""
    site = venv(folder, {})
    for name in ("django", "asgiref", "sqlparse"):
        package = Path(importlib.util.find_spec(name).origin).parent
        command = ["cp", "-r", package, *package.parent.glob(f"{name}-*.dist-info"), site]
        subprocess.run(command, check=True)
    python = folder / "bin" / "python"
    code = "import django.test, django.db.backends.sqlite3.base, django.db.migrations.executor"
    subprocess.run([python, "-c", code], check=True, env={})  # to compile what every run loads
    return python


def lay_out(root, *example):
    return lay(root, FILES | {"books/models.py": models(*example)})


def manage_test(python, root):
    return subprocess.run([python, "-B", "manage.py", "test"], cwd=root, capture_output=True).stderr
