"""The values that cross folder borders. Paths are POSIX, relative to the repository."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Literal

# What is asked


class Origin(StrEnum):
    """Where a case's expected value came from. Only a person's is independent evidence."""

    PERSON = "example"
    PREDICTED = "predicted"
    RECORDED = "recorded"


@dataclass(frozen=True)
class Example:
    """One call and its result, as Python source to run in the function's module.

    At most one of `expected` and `raises` is set; with neither it is an input alone.
    `setup` holds statements that run first. Both `setup` and `call` may use `await`.
    """

    call: str
    expected: str | None = None
    raises: str | None = None
    setup: str = ""
    origin: Origin = Origin.PERSON
    source: str = "docstring"  # or "issue", "comment", "tests"
    author: str = ""  # a GitHub login, where known
    home: str = ""  # for one that several sites share: the file in whose module it runs

    @property
    def has_result(self) -> bool:
        return self.expected is not None or self.raises is not None

    @property
    def input(self) -> "Example":
        return Example(self.call, setup=self.setup, home=self.home)

    def __str__(self) -> str:
        setup = "".join(f"{line}\n" for line in self.setup.splitlines())
        if self.raises is not None:
            return f"{setup}{self.call} raises {self.raises}"
        if self.expected is not None:
            return f"{setup}{self.call} == {self.expected}"
        return setup + self.call


class Goal(StrEnum):
    """What is wanted of a site. `bot.judge.goals` has what follows from each."""

    IMPLEMENT = "implement"  # it is a stub, or its scaffold makes one
    FIX = "fix"  # it has a body, which should change as little as it can
    REWRITE = "rewrite"  # it has a body, whose form should change and whose results must not


@dataclass(frozen=True)
class DefineFunction:
    """Add a task's definition to its file, as a stub."""

    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class DefineClass:
    """Add a class whose methods are stubs, and any small classes that come with it."""

    names: tuple[str, ...]
    code: str
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str
    annotation: str = ""
    summary: str = ""  # a sentence for the docstring


@dataclass(frozen=True)
class AddParameters:
    """Give an existing function optional parameters, which its body has yet to use."""

    parameters: tuple[Parameter, ...]
    positional: int  # how many positional arguments a call could pass before
    imports: tuple[str, ...] = ()
    unset: tuple[str, ...] = ()  # old optional parameters, whose default becomes None


# An edit that is made by rule, so that the search sees only bodies.
Scaffold = DefineFunction | DefineClass | AddParameters


@dataclass(frozen=True)
class Site:
    """A place that can be written."""

    name: str  # qualified: "Cart.total"
    path: str
    _: KW_ONLY
    ordinal: int = 0  # which definition of this name in the file: overloads, property setters
    # A constant, or a class without methods. Its body is the whole statement.
    is_statement: bool = False

    @property
    def key(self) -> str:
        """Identify the site within a repository."""
        return f"{self.path}::{self.name}" + (f"#{self.ordinal}" if self.ordinal else "")

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The name of its class, if it is in one."""
        return self.name.rpartition(".")[0]


@dataclass(frozen=True)
class Task(Site):
    """A site, and what is asked of it."""

    goal: Goal
    # Decorators, signature and docstring, without a body: dedented, with LF line ends.
    definition: str
    # Oldest first: of two examples for one call, a comment's replaces the earlier.
    examples: tuple[Example, ...] = ()
    unreadable: tuple[str, ...] = ()  # text that looks like an example but could not be read
    description: str = ""  # what people wrote beyond the docstring: issue, TODO, guidance
    draft: str = ""  # a whole function that the person pasted
    scaffold: Scaffold | None = None
    change: str = ""  # tasks that give the same name here are one `Change`
    lines: tuple[int, int] = (0, 0)  # first and last line before the change; (0, 0) when new
    suggested: "Candidate | None" = None  # code that people have seen, which is tried first
    is_reported: bool = False  # its examples come from running a bug report
    doubt: str = ""  # why passing its examples makes a fix `plausible` and no more
    remark: str = ""  # a reviewer's words that ask for a rewrite

    @property
    def is_new(self) -> bool:
        return isinstance(self.scaffold, DefineFunction | DefineClass)

    @property
    def kind(self) -> Literal["add", "fill", "revise"]:
        """What reports call it."""
        return "add" if self.is_new else "fill" if self.goal is Goal.IMPLEMENT else "revise"


@dataclass(frozen=True)
class Change:
    """Sites that are accepted together or not at all."""

    tasks: tuple[Task, ...]

    @classmethod
    def of(cls, task: Task, among: Iterable[Task]) -> "Change":
        return cls(tuple(t for t in among if t.change == task.change) if task.change else (task,))


@dataclass(frozen=True)
class Skipped:
    name: str
    path: str
    reason: str


@dataclass(frozen=True)
class Step:
    """A piece of a reporter's code: statements, an expression whose value is looked at, or both."""

    code: str = ""
    value: str = ""
    # What the step itself claims, as an `assert` does.
    expected: str | None = None
    raises: str | None = None
    _: KW_ONLY
    prints: bool = False  # the reporter printed the value
    is_caught: bool = False  # it stood in a `try`
    is_inline: bool = False  # it stood in a sentence, so it may not be meant to run
    is_later: bool = False  # it came in a comment
    is_guess: bool = False  # we put it together from a function and a value that the words name
    lead: str = ""  # the heading, and the sentence or comment above it

    @property
    def is_claim(self) -> bool:
        return self.expected is not None or self.raises is not None


@dataclass(frozen=True)
class Passage:
    """A piece of a report that is not code."""

    kind: Literal["sentence", "comment", "output"]
    text: str
    after: int  # how many steps come before it
    about: tuple[int, ...] = ()  # the steps that stand in it, or that it stands beside
    lead: str = ""
    is_later: bool = False


@dataclass(frozen=True)
class BugReport:
    """An issue whose code has to be run before anyone knows what it asks for."""

    title: str
    steps: tuple[Step, ...]
    passages: tuple[Passage, ...]  # the title comes first
    paths: tuple[str, ...]  # the project's files that its names point to
    question: str | None = None  # for when running it shows nothing
    # Fixes that people have seen, by site. They are tried first.
    shown: tuple[tuple[str, "Candidate"], ...] = ()

    @property
    def code(self) -> str:
        """All that would be run."""
        steps = (step.code or step.value for step in self.steps)
        return "\n".join(steps)


@dataclass(frozen=True)
class Request:
    """What intake read: functions to write, those left alone, or one question instead.

    With a `report`, the tasks are only what its words alone suggest.
    """

    tasks: tuple[Task, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    question: str | None = None
    report: BugReport | None = None

    @property
    def has_work(self) -> bool:
        return bool(self.tasks or self.report)


# What the model is asked and answers


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Sample:
    text: str  # what follows the prefill, up to the stop
    tokens: int
    logprob: float  # the mean over its tokens, at temperature 1
    finished: bool  # False when the token cap or the deadline cut it off


@dataclass(frozen=True)
class Completion:
    samples: tuple[Sample, ...]
    prompt_tokens: int  # evaluated for this call; a reused prefix is not counted
    pending_tokens: int = 0  # in a stream: those of the samples that are still being written


@dataclass(frozen=True)
class Limits:
    """What a model affords. A small one loses its way in a long prompt, and reads it slowly."""

    # Characters of a prompt
    description: int = 1500
    examples: int = 900
    tests: int = 900
    context: int = 1200
    docstring: int = 1500
    # Lines of an existing body
    window: int = 20  # shown at a time
    retype: int = 12  # a longer one is only ever edited
    # Tokens of a body. Longer ones are nearly always loops of text.
    body: int = 256
    # For a fix: batches at each of the likeliest sites, and the sites that are shown together
    rounds: tuple[int, ...] = (10, 5, 3)
    sites: int = 8
    # Samples at a time
    narrow: int = 4  # most of batching's gain, and the first ones end soon
    wide: int = 16  # the most tokens a second, but each sample takes three times as long
    # Whether the test designer writes one assertion a sample. Only an engine of ours stops there.
    by_the_line: bool = True


class Method(StrEnum):
    """How a candidate came about."""

    PREVIOUS = "previous"
    DRAFT = "draft"  # a person pasted it, and did not call it faulty
    SUGGESTED = "suggested"
    GREEDY = "greedy"
    SAMPLE = "sample"
    REPAIR = "repair"
    EDIT = "edit"
    TWEAK = "tweak"


@dataclass(frozen=True)
class Candidate:
    body: str  # dedented, with LF line ends and four-space indents
    imports: tuple[str, ...] = ()
    logprob: float = 0.0
    method: Method = Method.SAMPLE


Patch = Mapping[Task, Candidate]  # a body for each site: what gets run


@dataclass(frozen=True)
class Proposal:
    """A strategy's answer: candidates, best first, and the test designer's cases."""

    candidates: tuple[Candidate, ...] = ()
    cases: tuple[Example, ...] = ()


# What comes out


class Verdict(StrEnum):
    """Listed worst first."""

    UNSOLVED = "unsolved"
    PLAUSIBLE = "plausible"
    VERIFIED = "verified"


class Concern(StrEnum):
    """What a warning is about. Benchmark rows store these values."""

    UNCHECKED = "unchecked"  # a test that may reach the change did not count
    UNSAFE = "unsafe"
    DOUBT = "doubt"
    CONSTANT = "constant"
    SPECIAL_CASE = "special-case"
    UNREADABLE = "unreadable"
    # What the code does besides giving its result
    MUTATES = "mutates"
    STATE = "state"
    PRINTS = "prints"
    EVAL = "eval"
    CLOCK = "clock"
    CHANCE = "chance"
    ORDER = "set-order"
    TYPE = "type"
    WRITES = "writes"
    # Signs that it may be wrong
    UNREACHED = "unreached"
    GENERATED_ONLY = "generated-only"
    RIVALS = "rivals"
    LUCK = "luck"
    CHANGED = "changed"
    # The rest
    UPKEEP = "upkeep"  # something that a person has to update
    LINT = "lint"
    SHORTENED = "shortened"


@dataclass(frozen=True)
class Caution:
    """A warning."""

    kind: Concern
    text: str


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes | None  # None for a new file
    after: bytes


@dataclass(frozen=True)
class Coverage:
    """Of one function, with line numbers of the changed file."""

    lines: int
    missed_lines: tuple[int, ...]
    branches: int
    missed_branches: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Metrics:
    maintainability: float | None  # None where radon's formula says nothing: a volume of 0
    complexity: int
    lines: int  # logical lines
    volume: float


@dataclass(frozen=True)
class Mismatch:
    """A case, and what the code did instead."""

    case: str
    got: str


@dataclass(frozen=True)
class Disagreement:
    """An input with several answers: the chosen code's, then a rival's or the designer's."""

    answers: tuple[Example, ...]


@dataclass(frozen=True)
class Evidence:
    examples: int = 0  # people's examples that pass, and fail on a sentinel
    project_tests: int = 0  # the project's tests that do
    candidates: int = 0  # differently written candidates that were run
    agreeing: int = 0  # those that answer as the chosen one does, itself included
    predictions: int = 0
    confirmed: int = 0
    is_draft: bool = False  # the code is a person's own
    seeded_faults: int = 0  # small changes to the code on which the new tests were run
    caught_faults: int = 0
    other_tests: int = 0  # the project's other tests that passed before and still do
    contradicted: tuple[Mismatch, ...] = ()  # predictions that were left out of the tests
    failures: tuple[Mismatch, ...] = ()  # people's checks that the best attempt fails
    changed: tuple[Mismatch, ...] = ()  # in a revision: the old result, and the new one
    replaced: tuple[Example, ...] = ()  # people's examples that a newer one replaced
    dropped: tuple[Example, ...] = ()  # the bot's earlier tests that no longer hold
    disagreement: Disagreement | None = None
    unconfirmed: tuple[Example, ...] = ()  # the code's own results where no test reaches
    unchecked: tuple[Mismatch, ...] = ()  # tests that may reach the change and did not count


@dataclass(frozen=True)
class Attempt:
    """The chosen code, or the best that failed."""

    code: str  # the whole function, dedented
    imports: tuple[str, ...]  # the statements that it adds to its file
    # Text to put in place of `Task.lines` in the unchanged file. It needs `imports` too.
    replacement: str
    body: str = ""
    diff: str = ""  # from the body that it would replace, if there is one

    @property
    def shown(self) -> str:
        return self.diff or self.code

    @property
    def language(self) -> str:
        return "diff" if self.diff else "python"


@dataclass(frozen=True)
class Outcome:
    task: Task
    verdict: Verdict
    kept: bool = False  # whether `Result.changes` holds it
    reason: str = ""  # why it is unsolved, or not kept
    attempt: Attempt | None = None
    evidence: Evidence = Evidence()
    cautions: tuple[Caution, ...] = ()
    question: str | None = None
    replies: tuple[Example, ...] = ()  # answers to it, ready to paste; the code gives the first
    behaviour: tuple[Example, ...] = ()  # calls worth a look, each with the code's own result
    tests: tuple[Example, ...] = ()
    test_path: str | None = None
    lines: tuple[int, int] = (0, 0)  # of a kept function, in the changed file
    coverage: Coverage | None = None  # None when not measured
    metrics: Metrics | None = None
    metrics_before: Metrics | None = None  # of a rewrite
    seconds: float = 0.0
    tokens: int = 0  # generated
    prompt_tokens: int = 0
    calls: int = 0  # to a model; a batch of samples is one
    out_of_time: bool = False  # whether the time limit cut the strategy short
    # For scoring, never for showing: `attempt`, or else the strategy's first choice, however bad.
    best: Attempt | None = None
    tried: bool = True  # False when the run stopped before this function had its time
    proposal: Proposal = Proposal()  # kept so that it can be judged again on another commit

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(caution.text for caution in self.cautions)

    @property
    def is_held_back(self) -> bool:
        """Whether only `push` keeps it from being written."""
        return self.verdict is Verdict.PLAUSIBLE and not self.kept


@dataclass(frozen=True)
class Suspect:
    name: str
    path: str
    line: int


@dataclass(frozen=True)
class Reproduction:
    """What a reporter's code did, set beside what they wrote."""

    reproduced: bool
    code: str  # what was run, cut down to what matters
    observed: str = ""  # completes the sentence "It …"
    expected: str | None = None  # completes "It should …"
    quote: str = ""  # the words that `expected` rests on
    test: str = ""  # a test that fails on this commit
    suspects: tuple[Suspect, ...] = ()  # best first
    remark: str = ""  # why it did not reproduce
    seconds: float = 0.0


@dataclass(frozen=True)
class Result:
    """One run. The pipeline never writes to the repository: the caller applies `changes`."""

    model: str | None  # None when none was loaded
    strategy: str
    outcomes: tuple[Outcome, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    question: str | None = None
    changes: tuple[FileChange, ...] = ()
    notices: tuple[str, ...] = ()
    model_notices: tuple[str, ...] = ()  # those of them that say which models saw the source
    unneeded: tuple[Task, ...] = ()  # sites of a fix that it did not have to touch
    stopped: str | None = None  # why the run ended early
    out_of_time: bool = False  # whether that was the total time limit, not a failure
    seconds: float = 0.0
    reproduction: Reproduction | None = None

    @property
    def verdict(self) -> Verdict | None:
        """The worst verdict, or None when there was nothing to do."""
        unmended = Verdict.UNSOLVED if self.reproduction and not self.question else None
        return min((o.verdict for o in self.outcomes), key=list(Verdict).index, default=unmended)
