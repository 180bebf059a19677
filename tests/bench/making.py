"""Small suites and made-up rows."""

import json

from bot.bench import suites
from bot.bench.rows import Row, Setup
from bot.bench.running import run_suite
from bot.progress import Silent
from bot.settings import Settings
from tests.scripted import ScriptedModel

DOUBLE = {
    "task_id": "double",
    "entry_point": "double",
    "prompt": 'def double(n):\n    """Return twice n.\n\n    >>> double(2)\n    4\n    """\n',
    "canonical_solution": "    return n * 2\n",
    "test": "def check(candidate):\n    assert candidate(5) == 10\n",
    "domain": "numbers",
    "difficulty": "easy",
}
SQUARE = {
    "task_id": "square",
    "entry_point": "square",
    "prompt": 'def square(n):\n    """Return n squared.\n\n    >>> square(2)\n    4\n    """\n',
    "canonical_solution": "    return n * n\n",
    "test": "assert square(3) == 9",
}
LARGEST = {
    "task_id": "largest",
    "entry_point": "largest",
    "prompt": 'def largest(items):\n    """Return the largest item."""\n',
    "canonical_solution": "    return max(items)\n",
    "test": "assert largest([1, 3, 2]) == 3",
}
# Right and pushed; wrong but pushed; right, with nothing to show it.
BODIES = {"double": ["return n + n"], "square": ["return n + 2"], "largest": ["return max(items)"]}


def write_suite(file, *tasks):
    file.write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return file


def load(suite, root=None, **choice):
    return suites.load(suites.Choice(str(suite), **choice), root, Settings(), Silent())


def run(suite, out, model=None, mix_builds=False, clock=None, review=False, **settings):
    model = model or ScriptedModel(BODIES)
    settings = Settings(**{"strategy": "direct"} | settings)
    return run_suite(
        suite,
        settings,
        out,
        Silent(),
        open_model=model.open,
        mix_builds=mix_builds,
        clock=clock,
        review=review,
    )


def untimed(rows):
    zeros = {"seconds": 0, "run_seconds": 0, "model_seconds": 0}
    return [row.model_copy(update=zeros) for row in rows]


def row(task, right=True, *, model="small", strategy="auto", suite="builtin", **fields):
    setup = Setup(suite=suite, model=model, strategy=strategy, seed=0, time_limit=120)
    defaults = {
        "format": 1,
        "task": str(task),
        "task_hash": "a",
        "setup": setup,
        "build": "b",
        "machine": "2 cores of a CPU",
        "verdict": "verified" if right else "unsolved",
        "passed": {"base": right},
        "tokens": 100,
        "seconds": 10,
    }
    return Row(**defaults | fields)


def write_rows(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"".join(row.line() for row in rows))
    return file
