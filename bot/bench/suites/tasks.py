"""Tasks in HumanEval's format: the built-in ones, and a JSONL file of your own."""

import ast
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from bot.bench import jsonl
from bot.bench.problem import BASE
from bot.bench.standalone import Standalone
from bot.errors import StubwrightError
from bot.source import FunctionNode, parse

DOMAINS = ("text", "numbers", "collections", "time", "parsing")
_FIX = "Each line needs task_id, entry_point, prompt or issue, canonical_solution and test."
_IMPORT_BEFORE_DOCSTRING = re.compile(r"(?m)^(def .*:\n)[ \t]+(import .*\n)(?=[ \t]+[\"']{3})")
_INERT = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)

Text = Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n"))]


class Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: str = Field(min_length=1, max_length=200)
    entry_point: str
    prompt: Text = ""  # a file that ends in the stub
    issue: Text = ""
    canonical_solution: Text  # what follows the prompt; for an issue, a whole file
    test: Text
    domain: str = ""
    difficulty: str = ""
    split: str = ""

    @model_validator(mode="after")
    def _require_python(self) -> Self:
        if bool(self.prompt) == bool(self.issue):
            raise ValueError("give either prompt or issue")
        if self.prompt and not _defines("prompt", self._stub, self.entry_point):
            raise ValueError(f"prompt does not define {self.entry_point}")
        if not _defines("canonical_solution", self._reference, self.entry_point):
            raise ValueError(f"canonical_solution does not define {self.entry_point}")
        if not re.search(rf"\b({re.escape(self.entry_point)}|def check)\b", self.script(self.test)):
            raise ValueError(f"test neither calls {self.entry_point} nor defines check(candidate)")
        statements = parse(self.script(self.test)).body
        if all(isinstance(node, _INERT) for node in statements):
            raise ValueError("test only defines things, so it could not fail; call them")
        return self

    @property
    def _stub(self) -> str:
        # Below an import, a docstring is none, and the function no stub.
        text = _IMPORT_BEFORE_DOCSTRING.sub(r"\2\n\n\1", self.prompt)
        return text + "    pass\n" if text.rstrip().endswith(":") else text

    @property
    def _reference(self) -> str:
        return self.prompt + self.canonical_solution

    def script(self, test: str) -> str:
        """A test that only defines `check(candidate)` needs the call."""
        if _defines("test", test, "check") and self.entry_point != "check":
            return f"{test}\ncheck({self.entry_point})\n"
        return test

    def problem(self, more_tests: Mapping[str, str] | None = None) -> Standalone:
        return Standalone(
            id=self.task_id,
            name=self.entry_point,
            stub=self._stub.encode(),
            issue=self.issue or None,
            reference=self._reference.encode(),
            tests={BASE: self.script(self.test), **(more_tests or {})},
            domain=self.domain,
            difficulty=self.difficulty,
            split=self.split,
        )


def builtin() -> list[Standalone]:
    """One of each domain in turn, easy ones first, so that a limit keeps every domain."""
    folder = files("bot.bench.suites") / "builtin"
    tables = [tomllib.loads((folder / f"{d}.toml").read_text("utf-8"))["tasks"] for d in DOMAINS]
    return [
        Entry(task_id=f"{domain}/{task['entry_point']}", domain=domain, **task).problem()
        for tasks in zip(*tables, strict=True)
        for domain, task in zip(DOMAINS, tasks, strict=True)
    ]


def from_file(file: Path) -> list[Standalone]:
    entries = list(jsonl.records(jsonl.decode(jsonl.read_bytes(file), file), file, Entry, _FIX))
    if not entries:
        raise StubwrightError(f"{file} holds no task. {_FIX}")
    ((task, count),) = Counter(entry.task_id for entry in entries).most_common(1)
    if count > 1:
        raise StubwrightError(f"{file} has {count} tasks called {task!r}. Give each its own id.")
    return [entry.problem() for entry in entries]


def _defines(field: str, code: str, name: str) -> bool:
    try:
        body: list[ast.stmt] = parse(code).body
    except SyntaxError as error:
        raise ValueError(f"{field} is not valid Python ({error.msg})") from None
    return any(isinstance(node, FunctionNode) and node.name == name for node in body)
