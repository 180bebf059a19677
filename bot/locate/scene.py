"""What happened in one site while a report's failing call ran."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.task import Task

_MAX_SHOWN = 8


@dataclass(frozen=True)
class Local:
    type: str
    value: str  # a literal, or `<its type>`


@dataclass(frozen=True)
class Scene:
    task: Task
    body: str
    start: int  # the line of the file on which the body begins
    lines: Sequence[int]  # indexes into the body of those that ran, likeliest first
    values: Mapping[str, Local] = field(default_factory=dict)
    error: str = ""  # the last exception that arose in it or passed through it
    error_line: int | None = None  # an index into the body
    lacks: str = ""  # for a class: the method that the call needed, with its parameters
    twins: Sequence["Scene"] = ()  # for the function that crashed: those that read much the same

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.task.name, self.lacks.partition("(")[0]]))

    @property
    def line(self) -> int:
        return self.start + self.lines[0] if self.lines else self.task.lines[0]

    def described(self) -> str:
        """The local values, with those of the likeliest lines first."""
        lines = self.body.split("\n")
        near = "\n".join(lines[index] for index in self.lines[:3])
        names = sorted(self.values, key=lambda name: name not in near)[:_MAX_SHOWN]
        return ", ".join(f"{name} = {self.values[name].value}" for name in names)
