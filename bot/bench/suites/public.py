"""HumanEval and MBPP, with their ET and Plus tests where those are at hand."""

import ast
import json
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from bot.bench import jsonl
from bot.bench.standalone import Standalone
from bot.bench.suites.data import DataFile, read, require
from bot.bench.suites.tasks import Entry
from bot.progress import Progress
from bot.source import FunctionNode, parse

HUMANEVAL = DataFile(
    "HumanEval.jsonl.gz",
    "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
    "openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data",
)
HUMANEVAL_PLUS = DataFile(
    "HumanEvalPlus-OriginFmt.jsonl.gz",
    "daa7661c8189924068069b0872a440b491edb60f8bdf431d5957adc88d18bae5",
    "evalplus/humanevalplus_release/200defce9e3429d28ca215b6dd061c0f7f31c18b",
)
# No commit is known for this copy, so the hash alone pins it.
MBPP = DataFile(
    "sanitized-mbpp.json",
    "ca95deaa9a01ef0a6f439f88bcf0dd3db3563d22f22aad6cae04ebb9a8d8c8e9",
    "google-research/google-research/master/mbpp",
)
MBPP_PLUS = DataFile(
    "MbppPlus-OriginFmt.jsonl.gz",
    "7a5aec547b134fa297ee6c45f829298aa3f58de02547b8d8a5c3d85d9cb10efc",
    "evalplus/mbppplus_release/dadf43da556a00f7bacd71cb154f2932757d9144",
)
_FIX = "Get the file again from its source."


class _Extension(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: str


class _Plus(_Extension):
    """EvalPlus corrected some solutions, and recorded its expected values from those."""

    test: str
    prompt: str
    canonical_solution: str = ""  # HumanEval's
    code: str = ""  # MBPP's

    @property
    def corrected(self) -> dict[str, bytes]:
        return {"plus": (self.code or self.prompt + self.canonical_solution).encode()}


class _Et(_Extension):
    test_case_list: list[str]


def humaneval(folder: Path | None, progress: Progress) -> list[Standalone]:
    text = require(HUMANEVAL, folder, progress)
    et, plus = _et("HumanEval_ET", folder, progress), _plus(HUMANEVAL_PLUS, folder, progress)
    problems = []
    for entry in jsonl.records(text, Path(HUMANEVAL.name), Entry, _FIX):
        entry.split = "odd" if int(entry.task_id.rpartition("/")[2]) % 2 else "even"
        more = {}
        if entry.task_id in et:
            more["et"] = et[entry.task_id]
        if extra := plus.get(entry.task_id):
            more["plus"] = f"{extra.test}\ncheck({entry.entry_point})\n"
        problems.append(replace(entry.problem(more), corrected=extra.corrected if extra else {}))
    return problems


def mbpp(folder: Path | None, progress: Progress) -> list[Standalone]:
    """Each task is an issue that shows the first assertion, and is scored on all of them."""
    rows = json.loads(require(MBPP, folder, progress))
    et, plus = _et("MBPP_ET", folder, progress), _plus(MBPP_PLUS, folder, progress)
    problems = []
    for row in rows:
        number, first = row["task_id"], row["test_list"][0]
        imports = "".join(f"{line}\n" for line in row["test_imports"])
        entry = Entry(
            task_id=f"Mbpp/{number}",
            entry_point=_called(first, row["code"]),
            issue=f"{row['prompt']}\n\n```python\n{first}\n```\n",
            canonical_solution=row["code"],
            test=imports + "\n".join(row["test_list"]),
            split="dev" if number > 510 else "report" if number > 10 else "prompt",
        )
        more = {}
        if str(number) in et:
            more["et"] = imports + et[str(number)]
        if extra := plus.get(str(number)):
            more["plus"] = imports + extra.test
        problems.append(replace(entry.problem(more), corrected=extra.corrected if extra else {}))
    return problems


def _called(assertion: str, solution: str) -> str:
    defined = {node.name for node in parse(solution).body if isinstance(node, FunctionNode)}
    names = (node.id for node in ast.walk(parse(assertion)) if isinstance(node, ast.Name))
    return next(name for name in names if name in defined)


def _plus(file: DataFile, folder: Path | None, progress: Progress) -> dict[str, _Plus]:
    text = read(file, folder, progress) or ""
    return {row.task_id: row for row in jsonl.records(text, Path(file.name), _Plus, _FIX)}


def _et(stem: str, folder: Path | None, progress: Progress) -> dict[str, str]:
    """These state no licence, so they are read only from a folder that the user names."""
    for name in (f"{stem}.jsonl", f"{stem}.jsonl.gz") if folder else ():
        if text := read(DataFile(name), folder, progress):
            rows = jsonl.records(text, Path(name), _Et, _FIX)
            return {row.task_id: "\n".join(row.test_case_list) for row in rows}
    return {}
