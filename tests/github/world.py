"""A small project on the stand-in, and a way to run the action on it."""

import copy
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bot import cover, pipeline
from bot.change.names import module_names
from bot.github import action
from bot.github.state import STATUS
from bot.judge import verdict
from bot.runs.marks import marked
from bot.source import Source
from bot.testgen import testread
from tests.scripted import ScriptedModel

BASE = {"README.md": "A shop.\n", "prices.py": '"""Prices."""\n'}
HEADER = '"""Prices."""\n'
DOUBLE = '''

def double(n: int) -> int:
    """Return twice n.

    >>> double(2)
    4
    """
    raise NotImplementedError
'''
LARGEST = '''

def largest(items: list[int]) -> int:
    """Return the largest item.

    >>> largest([1, 3, 2])
    3
    """
    raise NotImplementedError
'''
HELPER = """

def halve(n):
    return n // 2
"""
ISSUE = f"Please add this to `prices.py`:\n\n```python\n{DOUBLE.strip()}\n```\n"
RIGHT = {"double": ["return n * 2"], "largest": ["return max(items)"]}
BARE = '''

def largest(items: list[int]) -> int:
    """Return the largest item."""
    raise NotImplementedError
'''
AGREEING = {
    "largest": [
        "return max(items, default=0)",
        "return sorted(items)[-1] if items else 0",
        "return max(items or [0])",
        "return max(items, default=-1)",
    ]
}
PREDICTED = {
    "largest": [
        "largest([1, 2]) == 2",
        "largest([7]) == 7",
        "largest([4, 9, 5]) == 9",
        "largest([]) == 0",
    ]
}
COMMAND = (Path(sys.executable).with_name("stubwright"), "action")

_results = {}


@dataclass
class Run:
    status: int
    outputs: dict
    summary: str
    log: str
    solved: list  # the (request, settings) of each call of the pipeline
    sleeps: list

    @property
    def names(self):
        return [task.name for request, _ in self.solved for task in request.tasks]


class World:
    def __init__(self, hub, folder, capsys):
        self.hub, self.folder, self.capsys = hub, folder, capsys
        self.temp = folder / "temp"
        self.expected = ""  # what a log may hold that would otherwise fail the test

    def pull(self, text=HEADER + DOUBLE, path="prices.py", **options):
        self.hub.push("feature", {path: text})
        return self.hub.open_pull("feature", **options)

    def filled_pull(self, text=HEADER + LARGEST):
        number = self.pull(text)
        assert self.run(self.hub.label(number)).outputs["commit"]
        return number

    def run(self, event, bodies=RIGHT, cases=None, model=None, during=None, **inputs):
        """`during` is called while the first result is being made."""
        solved, sleeps = [], []

        def solve(root, request, settings, progress, **options):
            solved.append((request, settings))
            if during and len(solved) == 1:
                during()
            if model:
                return pipeline.run(
                    root, request, settings, progress, open_model=model.open, **options
                )
            return self.result(root, request, settings, progress, bodies, cases, **options)

        return self.run_with(solve, event, solved, sleeps, **inputs)

    @staticmethod
    def result(root, request, settings, progress, bodies=RIGHT, cases=None, **options):
        """The real pipeline's result with a scripted model, made once for each question."""
        files = [(path.relative_to(root), path.read_bytes()) for path in _files(root)]
        has_rows = bool(verdict._ROWS)
        key = repr((files, request, settings, bodies, cases, options["earlier"], has_rows))
        if key not in _results:
            model = ScriptedModel(bodies, cases)
            _results[key] = pipeline.run(
                root, request, settings, progress, open_model=model.open, **options
            )
        return _results[key]

    def run_with(self, solve, event, solved=(), sleeps=None, cover=cover.run, **inputs):
        sleeps = [] if sleeps is None else sleeps
        environ = self.hub.environ(event, self.temp, **inputs)
        status = action.main(environ, solve=solve, cover=cover, sleep=sleeps.append)
        return self.ended(status, "".join(self.capsys.readouterr()), solved, sleeps)

    def start(self, event, command=COMMAND, **inputs):
        """Start the action as a process of its own."""
        environ = {name: value for name, value in os.environ.items() if "GITHUB_" not in name}
        environ |= self.hub.environ(event, self.temp, **inputs)
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=environ, cwd=self.temp, **output)

    def finish(self, process, seconds=300):
        with process:
            try:
                log = process.communicate(timeout=seconds)[0]
            finally:
                process.kill()
        return self.ended(process.returncode, log, (), [])

    def ended(self, status, log, solved, sleeps):
        assert "Traceback" not in log or "Traceback" in self.expected, log
        summary = (self.temp / "summary").read_text()
        outputs = self.hub.outputs(self.temp)
        assert self.hub.token not in f"{log}{summary}{outputs}"
        return Run(status, outputs, summary, log, solved, sleeps)

    def statuses(self, number):
        mine = (c for c in self.hub.comments(number) if c.author == self.hub.login)
        return [comment for comment in mine if comment.body.startswith(STATUS)]

    def status(self, number):
        """What a reader sees of the one status comment."""
        (comment,) = self.statuses(number)
        return comment.body.partition("\n")[2]

    def replies(self, number):
        posts = (*self.hub.comments(number), *self.hub.line_comments(number))
        return [post for post in posts if post.body.startswith("<!-- stubwright:1 reply")]

    def commits(self, branch="feature"):
        """The messages of the action's commits."""
        log = self.hub.git.log("main", branch) if self.hub.head(branch) else []
        return [message for _, message in log if not message.startswith("A person's")]

    def tests(self, branch="feature"):
        """The cases in the branch's test files, each as `call == value`."""
        paths = self.hub.git.text("ls-tree", "-r", "--name-only", branch, "tests").split()
        sources = [Source(path, self.hub.git.read(branch, path)) for path in paths]
        defined = module_names(Source("prices.py", self.hub.git.read(branch, "prices.py")).tree)
        return [
            str(case)
            for source in sources
            for key in dict.fromkeys(test.key for test in marked(source).values())
            for case in testread.read_marked(source, key, "prices", defined, "tests").examples
        ]

    def line_of(self, text, path="prices.py"):
        lines = self.hub.read("feature", path).splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def snapshot(self):
        return copy.deepcopy((self.hub.posts, self.hub.topics)), self.hub.git.text(
            "show-ref", "--heads"
        )


def run_pytest(folder):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def _files(root):
    return sorted(p for p in root.rglob("*") if p.is_file() and ".git" not in p.parts)
