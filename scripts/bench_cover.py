"""`stubwright cover` beside Pynguin, on modules of real libraries that come without their tests.

`make bench-cover` runs this. Both tools get the same time limit for a module. coverage.py counts
lines and branches, and Cosmic Ray makes the faults. Each result is one line of JSON, and a second
run goes on where the first has stopped.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from cosmic_ray.ast import ast_nodes, get_ast_from_path
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

# Tune on `dev` alone.
MODULES = (
    ("dev", "humanize==4.15.0", "humanize/number.py"),
    ("dev", "boltons==26.1.0", "boltons/dictutils.py"),
    ("dev", "python-slugify==10.0.1", "slugify/slugify.py"),
    ("dev", "semver==3.2.2", "semver/version.py"),
    ("dev", "cachetools==8.0.5", "cachetools/__init__.py"),
    ("report", "inflection==0.6.1", "inflection/__init__.py"),
    ("report", "toolz==1.2.0", "toolz/itertoolz.py"),
    ("report", "isodate==0.7.2", "isodate/duration.py"),
    ("report", "boltons==26.1.0", "boltons/mathutils.py"),
    ("report", "python-stdnum==2.2", "stdnum/isbn.py"),
)
FAULTS = 40  # for one module, drawn by chance
REPEATS = 10
PYTEST = ("-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", "generated")

Row = dict[str, object]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stubwright", type=Path, help="the command")
    parser.add_argument("out", type=Path, help="the rows")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--split", choices=("dev", "report"))
    arguments = parser.parse_args()
    arguments.out.touch()
    for split, requirement, path in MODULES:
        done = {(row["module"], row["tool"]) for row in _rows(arguments.out)}
        for tool in ("stubwright", "pynguin"):
            if (path, tool) not in done and arguments.split in (None, split):
                with tempfile.TemporaryDirectory() as folder:
                    root = _project(Path(folder), requirement)
                    row = _measured(
                        root, path, tool, arguments.stubwright.resolve(), arguments.seconds
                    )
                with arguments.out.open("a") as file:
                    print(
                        json.dumps({"module": path, "split": split, "tool": tool, **row}), file=file
                    )
    _show(_rows(arguments.out))


def _rows(file: Path) -> list[dict[str, object]]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def _project(folder: Path, requirement: str) -> Path:
    root = folder / "project"
    _python(
        folder,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--target",
        str(root),
        requirement,
    ).check_returncode()
    for tests in [*root.rglob("tests"), *root.glob("*.dist-info")]:
        shutil.rmtree(tests)
    subprocess.run(["git", "init", "--quiet", str(root)], check=True)
    return root


def _measured(root: Path, path: str, tool: str, stubwright: Path, seconds: int) -> Row:
    start = time.monotonic()
    (root / "generated").mkdir()
    if tool == "stubwright":
        command = [str(stubwright), "cover", path, "--json", f"--time-limit={seconds}"]
        result = json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)
        for file in result["files"]:
            if file["test_path"]:
                (root / file["test_path"]).rename(root / "generated/test_generated.py")
    else:
        module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        options = ["--project-path=.", "--output-path=generated", f"--module-name={module}"]
        options += [f"--maximum-search-time={seconds}", "--seed=0"]
        _python(root, "-m", "pynguin", *options, seconds=seconds * 10, PYNGUIN_DANGER_AWARE="1")
    row: Row = {"limit": seconds, "seconds": round(time.monotonic() - start, 1)}
    row["test_lines"] = sum(len(f.read_text().splitlines()) for f in root.glob("generated/*.py"))
    runs = (
        _python(root, *PYTEST, "--random-order", PYTHONHASHSEED=str(seed + 100))
        for seed in range(REPEATS)
    )
    row["passing_runs"] = sum(run.returncode == 0 for run in runs)
    return row | _coverage(root, path) | _caught(root, path)


def _coverage(root: Path, path: str) -> Row:
    _python(root, "-m", "coverage", "run", "--branch", f"--include={path}", *PYTEST)
    _python(root, "-m", "coverage", "json", "-o", "coverage.json")
    if not (root / "coverage.json").exists():
        return {"lines": 0.0, "branches": 0.0}
    totals = json.loads((root / "coverage.json").read_text())["totals"]
    return {
        "lines": round(100 * totals["covered_lines"] / totals["num_statements"], 1),
        "branches": round(100 * totals["covered_branches"] / totals["num_branches"], 1),
    }


def _caught(root: Path, path: str) -> Row:
    """Tests that fail on the sound code are left out, and a fault that loops counts as caught."""
    file, tree = root / path, get_ast_from_path(root / path)
    operators = [get_operator(name) for name in sorted(operator_names())]
    places = [
        (operator, occurrence)
        for operator in (kind() for kind in operators if not kind.arguments())
        for occurrence in range(
            sum(len(list(operator.mutation_positions(n))) for n in ast_nodes(tree))
        )
    ]
    chosen, code = random.Random(0).sample(places, min(FAULTS, len(places))), file.read_text()
    start, sound = time.monotonic(), _python(root, *PYTEST)
    limit = (time.monotonic() - start) * 3 + 3
    failing = (line.split()[1] for line in sound.stdout.splitlines() if line.startswith("FAILED "))
    left_out, caught = [f"--deselect={test}" for test in failing], 0
    for operator, occurrence in chosen if sound.returncode in (0, 1) else ():
        file.write_text(mutate_code(code, operator, occurrence))
        caught += _python(root, *PYTEST, "-x", *left_out, seconds=limit).returncode != 0
    return {"faults": round(100 * caught / len(chosen), 1)}


def _python(
    folder: Path, *arguments: str, seconds: float = 600, **variables: str
) -> subprocess.CompletedProcess[str]:
    command = ["timeout", "--kill-after=1", str(seconds), sys.executable, "-B", *arguments]
    environment = os.environ | variables
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def _show(rows: list[Row]) -> None:
    columns = ("lines", "branches", "faults", "passing_runs", "test_lines", "seconds")
    print("module", "tool", *columns, sep="\t")
    for row in rows:
        print(row["module"], row["tool"], *(row[column] for column in columns), sep="\t")
    for split in ("dev", "report", None):
        for tool in ("stubwright", "pynguin"):
            if own := [r for r in rows if r["tool"] == tool and split in (None, r["split"])]:
                means = (round(mean(float(str(r[column])) for r in own), 1) for column in columns)
                print(f"mean of {split or 'all'}", tool, *means, sep="\t")


if __name__ == "__main__":
    main()
