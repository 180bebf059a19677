"""The lines that a harness reports. Generated code can write them too, so each is bounded."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

_Text = Annotated[str, Field(max_length=4000)]
_Name = Annotated[str, Field(pattern=r"^\w{1,100}$")]


class CheckRecord(BaseModel, frozen=True):
    state: Literal["passed", "failed", "excused", "unreadable", "timeout", "fault"]
    reached: frozenset[str] = frozenset()  # keys of the watched functions that were called
    blocked_by: frozenset[str] = frozenset()  # those of them that are still stubs
    raised_in: tuple[str, ...] = ()  # those that an error passed through, innermost last


class CaseRecord(CheckRecord, frozen=True):
    index: int
    got: str = Field(default="", max_length=2000)  # completes the sentence "It …"
    returned: bool = False
    skipped: bool = False
    value: str | None = Field(default=None, max_length=2000)  # the result, where it is a literal
    raised: str | None = Field(default=None, pattern=r"^\w{1,100}$")
    print: str = Field(default="", max_length=100)  # the result's fingerprint
    arcs: frozenset[tuple[int, int]] = frozenset()
    uses_database: bool = False  # Django's
    # Of an observed function: the arguments and the module's values that it changed, and the
    # plain types that it returned.
    changed: tuple[_Name, ...] = ()
    kept: tuple[_Name, ...] = ()
    types: tuple[_Name, ...] = ()


class PytestRecord(CheckRecord, frozen=True):
    id: str = Field(min_length=1, max_length=10_000)
    message: str = Field(default="", max_length=2000)
    source: str = Field(default="", max_length=4000)
    parameters: str = Field(default="", max_length=300)
    xfail: bool = False
    cause: str = Field(default="", max_length=500)  # of an excuse; completes the sentence "It …"
    skipped: bool = False  # and for no cause that we know
    line: int = 0  # of the test's file, where it ended
    in_setup: bool = False  # whether it ended in a fixture
    seconds: float = Field(default=0, ge=0)
    is_earlier: bool = False  # taken over from an earlier run

    @property
    def is_cut(self) -> bool:
        return self.cause.startswith("took over")


class ImportRecord(BaseModel, frozen=True):
    import_error: str | None = Field(max_length=2000)
    missing: str | None = Field(default=None, max_length=200)  # a module
    reached: frozenset[str] = frozenset()


class CollectionRecord(BaseModel, frozen=True):
    patterns: tuple[str, ...]  # the names of the files that pytest collects
    paths: tuple[str, ...] = ()  # and where it looks
    only_unittest: bool = False
    tests: tuple[str, ...] = ()  # in pytest's order
    reached: frozenset[str] = frozenset()  # while the project was imported


class ExitRecord(BaseModel, frozen=True):
    ending: str = Field(max_length=5000)  # the last of pytest's output
    reached: frozenset[str] = frozenset()


class VariantRecord(BaseModel, frozen=True):
    variant: int
    answers: tuple[CaseRecord, ...] = Field(max_length=1000)


class SupplyRecord(BaseModel, frozen=True):
    supplied: str  # a name that a script lacked
    option: int = Field(ge=0)


class FunctionTrace(BaseModel, frozen=True):
    """What one function of the project did during a step."""

    path: _Text
    lines: tuple[int, ...] = Field(min_length=1, max_length=500)  # the last to run is last
    values: dict[_Text, tuple[_Text, _Text]] = {}  # its locals as it ended: type and value
    result: _Text = ""
    error: tuple[_Text, int] | None = None  # the last exception in it, caught or not, and its line


class StepRecord(BaseModel, frozen=True):
    script: int
    step: int
    shown: _Text = ""  # the value's repr
    text: _Text = ""  # its str, or the exception's
    type: _Text = ""
    truth: bool | None = None
    is_lazy: bool = False
    printed: _Text = ""
    holds: bool | None = None  # whether the step's claim does; None if it has none that can be read
    raised: tuple[_Name, ...] = ()  # the class, and its bases
    module: Annotated[str, Field(pattern=r"^[\w.]{0,200}$")] = ""  # of that class
    stage: Literal["", "code", "value", "repr"] = ""  # where it was raised
    missing: _Text = ""  # the name or file that the exception is about
    frames: tuple[tuple[_Text, int], ...] = ()  # innermost last
    loops: bool = False
    changed: dict[_Text, _Text] = {}  # variables whose repr changed, with the one before
    effects: frozenset[Literal["process", "network", "file"]] = frozenset()
    functions: tuple[FunctionTrace, ...] = Field(default=(), max_length=300)

    @property
    def got(self) -> str:
        """Completes the sentence "It …"."""
        if self.raised:
            return f"raised {self.raised[0]}" + (f": {self.text}" if self.text else "")
        if self.loops:
            return "did not finish in time"
        if self.printed and self.shown == "None":
            return f"printed {self.printed.rstrip()!r}"
        return f"returned {self.shown}"


class ProbeRecord(BaseModel, frozen=True):
    """A derived input, and what the code did with it."""

    line: int  # where that begins; 0 if it is not in the file
    setup: tuple[_Text, ...] = Field(max_length=40)
    # Expressions and their values. With `raises`, the one statement that does.
    checks: tuple[tuple[_Text, _Text], ...] = Field(min_length=1, max_length=20)
    imports: tuple[_Text, ...] = Field(max_length=40)
    got: _Text
    raises: Annotated[str, Field(pattern=r"^[\w.]{0,200}$")]
    doubt: _Text  # why it must not be pinned; completes the sentence "It …"
    is_crash: bool
    uses_database: bool
    arcs: frozenset[tuple[int, int]]
    caught: dict[int, _Text]  # the variants that do something else, and what


class ExploredRecord(BaseModel, frozen=True):
    calls: int
    doubts: dict[int, _Text]  # why calls were left out, by the line where the callee begins


class CalledRecord(BaseModel, frozen=True):
    """A call that a test made."""

    called: int  # the line where the function begins
    arguments: dict[_Name, _Text | None]  # None for one that cannot be written down
    imports: tuple[_Text, ...] = Field(max_length=100)


class ArcsRecord(BaseModel, frozen=True):
    arcs: frozenset[tuple[int, int]]


class FaultRecord(BaseModel, frozen=True):
    fault: int
    is_caught: bool
