"""A user's repository in a temporary folder, and ways to run Stubwright and pytest on it."""

import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

from bot import intake, pipeline
from bot.change.write import write_changes
from bot.progress import Silent
from bot.settings import Settings
from tests.scripted import ScriptedModel

REPORTS = Path(__file__).parent / "cases/reports"


class Project:
    def __init__(self, root):
        self.root = root
        self.model = None
        root.mkdir()
        subprocess.run(["git", "init", "--quiet", str(root)], check=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        file.write_bytes(content)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def snapshot(self):
        files = (path for path in self.root.rglob("*") if ".git" not in path.parts)
        return {
            str(path.relative_to(self.root)): path.read_bytes() if path.is_file() else None
            for path in files
        }

    def fill(self, bodies, cases=None, *, request=None, lines=None, raw=False, **settings):
        """Run the pipeline with a scripted model, and write its changes."""
        self.model = ScriptedModel(bodies, cases, lines, raw)
        result = pipeline.run(
            self.root,
            request or intake.scan(self.root),
            Settings(**settings),
            Silent(),
            open_model=self.model.open,
        )
        write_changes(self.root, result.changes)
        return result

    def issue(self, title, body, *comments):
        return intake.from_issue(self.root, title, textwrap.dedent(body), comments)

    def worded(self, title, body):
        """What an issue's words alone ask for, as a comment on a pull request would."""
        return replace(self.issue(title, body), report=None)

    def report(self, name):
        """Lay out one of `cases/reports`, and read its issue."""
        shutil.copytree(REPORTS / name / "repo", self.root, dirs_exist_ok=True)
        return intake.from_issue_file(self.root, REPORTS / name / "issue.md")

    def passes_check(self, name):
        return self.run("-c", (REPORTS / name / "check.py").read_text()).returncode == 0

    def pytest(self, *arguments):
        """Plain pytest, as a maintainer would run it on the result."""
        return self.run("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)

    def run(self, *arguments):
        return subprocess.run(
            [sys.executable, "-B", *arguments],
            cwd=self.root,
            env={name: value for name, value in os.environ.items() if "PYTEST" not in name},
            capture_output=True,
            text=True,
        )
