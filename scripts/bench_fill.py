"""Time whole runs of `fill` with this checkout and with an earlier install, in turns.

    python scripts/bench_fill.py EARLIER_PYTHON OUT.jsonl [--split dev]

The tasks are a split of `everyday`. Both sides get the default model as a file, and 120 s.
The seconds `outside` the model are those in which it is neither loading nor answering. Those
`beside` it are the run's own work while it loads. After a kill, the same command resumes.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from bot.bench import suites
from bot.bench.problem import BASE, Problem
from bot.model import pull
from bot.progress import Silent
from bot.runs.versions import Tree, Version
from bot.settings import Settings

SUITE = Path(__file__).parent.parent / "benchmarks/suites/everyday.jsonl"
SIDES = ("before", "now")
DRIVER = """
import atexit, sys, time
from bot.cli import main
from bot.model.child import Child

begin, receive, spawns, waits = Child.__init__, Child.receive, [], []
def spawned(child):
    spawns.append(time.monotonic())
    begin(child)
def timed(*arguments):
    start = time.monotonic()
    try:
        return receive(*arguments)
    finally:
        waits.append((start, time.monotonic() - start))
Child.__init__, Child.receive = spawned, timed
atexit.register(lambda: print(waits[0][0] - spawns[0], sum(w for _, w in waits), file=sys.stderr))
sys.exit(main())
"""


def fill(python: str, problem: Problem, model: Path) -> dict[str, Any]:
    """A task counts as right if the file that `fill` leaves passes the hidden tests."""
    command = [python, "-P", "-c", DRIVER, "fill", "--model", str(model), "--time-limit", "120"]
    with problem.stage() as staged:
        start = time.monotonic()
        run = subprocess.run(command, cwd=staged.root, capture_output=True, text=True, check=False)
        seconds = time.monotonic() - start
        written = Version({problem.path: (staged.root / problem.path).read_bytes()})
    if run.returncode not in (0, 1):
        sys.exit(run.stderr)
    with problem.scoring_workspace(Settings(), problem.path) as workspace:
        is_right = problem.passes(Tree(workspace, []), written, problem.path, BASE)
    beside, waited = map(float, run.stderr.split()[-2:])
    times = {"seconds": seconds, "outside": seconds - waited - beside, "beside": beside}
    return {name: round(value, 2) for name, value in times.items()} | {"right": is_right}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("earlier_python")
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="report")
    arguments = parser.parse_args()
    pythons = dict(zip(SIDES, (arguments.earlier_python, sys.executable), strict=True))
    model, choice = pull("auto", Silent()), suites.Choice(str(SUITE), split=arguments.split)
    problems = suites.load(choice, Path(), Settings(), Silent()).problems
    arguments.out.touch()
    rows = list(map(json.loads, arguments.out.read_text().splitlines()))
    for problem in problems[len(rows) :]:
        assert isinstance(problem, Problem)
        order = SIDES[::-1] if len(rows) % 2 else SIDES
        rows.append({"task": problem.id} | {s: fill(pythons[s], problem, model) for s in order})
        with arguments.out.open("a") as file:
            print(json.dumps(rows[-1], sort_keys=True), file=file)
    for measures in (["seconds"], ["outside"], ["outside", "beside"]):
        before, now = ([sum(row[side][m] for m in measures) for row in rows] for side in SIDES)
        measure = " and ".join(measures)
        ratio = geometric_mean(now) / geometric_mean(before)
        print(f"{measure}: mean {mean(before):.1f} and {mean(now):.1f}; ratio {ratio:.2f}")
    print("right:", *(sum(row[side]["right"] for row in rows) for side in SIDES), "of", len(rows))


if __name__ == "__main__":
    main()
