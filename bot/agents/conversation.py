"""One function's exchange with the model: the shared specification, time, seeds and tokens."""

import ast
import copy
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import jinja2

from bot.budget import Budget
from bot.change.cases import signature
from bot.change.indent import UNIT, indent
from bot.context.relevance import Context
from bot.errors import EngineError, PromptTooLongError
from bot.model import Model, expect, hang_of
from bot.model.streaming import complete, stream
from bot.model.wire import Complete
from bot.progress import Progress
from bot.task import Completion, Example, Limits, Message, Sample, Task
from bot.transcript import Transcript

_CODE_SHARE = 0.45  # of the time, which planning and other preparation must leave

_PROMPTS = jinja2.Environment(
    loader=jinja2.PackageLoader("bot", "agents"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Brief:
    """All that the agents may know about a function."""

    task: Task
    context: Context
    examples: tuple[Example, ...] = ()
    tests: tuple[str, ...] = ()  # the source of project tests that reach it
    module_names: frozenset[str] = frozenset()
    module_imports: frozenset[str] = frozenset()  # one statement for each imported name
    previous: str = ""  # the body that is to be fixed
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Question:
    """What an agent asks after the specification."""

    prompt: str  # the name of its template
    prefill: str
    doing: str  # for the progress line
    n: int
    temperature: float
    max_tokens: int
    stop: str
    values: Mapping[str, object]  # for the template


@dataclass
class Usage:
    """What one function has cost, and what had to give way."""

    calls: int = 0
    tokens: int = 0
    prompt_tokens: int = 0
    shortened: bool = False  # the model saw only part of the request
    out_of_time: bool = False
    hang: str | None = None  # what to say if the model stopped answering

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.tokens += other.tokens
        self.prompt_tokens += other.prompt_tokens
        self.shortened |= other.shortened
        self.out_of_time |= other.out_of_time
        self.hang = self.hang or other.hang

    def require_answers(self) -> None:
        """For a search that failed. One that found code before a hang is worth finishing."""
        if self.hang:
            raise EngineError(self.hang)


class Conversation:
    def __init__(
        self,
        model: Model,
        brief: Brief,
        budget: Budget,
        seed: int,
        transcript: Transcript,
        progress: Progress,
        usage: Usage | None = None,
        critic: Model | None = None,
    ) -> None:
        self.brief, self.task, self.budget = brief, brief.task, budget
        self.usage = usage or Usage()
        self.usage.shortened |= len(self.task.description) > brief.limits.description
        is_cut = _brief_definition(brief) != self.task.definition
        self.usage.shortened |= is_cut and not brief.previous  # else the body says the rest
        self._model, self._critic, self._seed = model, critic or model, seed
        self._transcript, self._progress = transcript, progress
        self._notes: tuple[str, ...] = ()
        self._asked: Counter[str] = Counter()
        self._grammar: str | None = None
        self._reserve = budget.seconds * _CODE_SHARE

    # Each of these gives another view of the same exchange: they all count into one `usage`.

    def noting(self, *notes: str) -> "Conversation":
        """With other agents' findings between the specification and each instruction."""
        view = copy.copy(self)
        view._notes = (*self._notes, *filter(None, notes))
        return view

    def preparing(self) -> "Conversation":
        """For what comes before the code: its time ends while there is enough left for that."""
        view = copy.copy(self)
        view.budget, view._reserve = self.budget.part(self.budget.left - self._reserve), 0.0
        return view

    def about(self, brief: Brief) -> "Conversation":
        """With another specification, and no notes."""
        view = copy.copy(self)
        view.brief, view.task, view._notes = brief, brief.task, ()
        return view

    def held_to(self, grammar: str) -> "Conversation":
        """With answers in a GBNF grammar, which a remote model may ignore."""
        view = copy.copy(self)
        view._grammar = grammar
        return view

    def with_critic(self) -> "Conversation":
        """With the model that `critic-model` names, if it names one."""
        view = copy.copy(self)
        view._model = self._critic
        return view

    def ask(
        self,
        prompt: str,
        prefill: str,
        *,
        doing: str,
        n: int,
        temperature: float,
        max_tokens: int,
        stop: str,
        **values: object,
    ) -> tuple[Sample, ...]:
        question = Question(prompt, prefill, doing, n, temperature, max_tokens, stop, values)
        return tuple(itertools.chain(*self.listen(question)))

    def listen(self, question: Question, width: int = 0) -> Iterator[tuple[Sample, ...]]:
        """With a `width`, that many answers are written at a time and come as they end.

        The specification comes first, so that all agents share its evaluation.
        """
        if not self.budget.left:
            self.usage.out_of_time = True
            return
        self._progress.step(f"{self.task.name}: {question.doing}")
        # Counted by agent, so that one agent's answers do not depend on when the others are asked.
        self._asked[question.prompt] += 1
        for level, specification in enumerate(self._specifications()):
            request = self._request(question, specification, self._asked[question.prompt])
            try:
                rest = stream(self._model, request, width) if width else iter(())
                first = next(rest, Completion((), 0)) if width else complete(self._model, request)
            except PromptTooLongError:
                continue
            self.usage.calls += 1
            self.usage.shortened |= level > 0
            yield from self._counted(question, request, itertools.chain([first], rest))
            return
        raise PromptTooLongError(
            "It does not fit the model's context, even with nothing else in the prompt. "
            "Shorten its docstring or split it."
        )

    def expect(self, question: Question) -> bool:
        """Say that this follows the next question. Returns whether both are answered at once."""
        turn = self._asked[question.prompt] + 1
        return expect(self._model, self._request(question, _specification(self.brief), turn))

    def _request(self, question: Question, specification: str, turn: int) -> Complete:
        instruction = render(question.prompt, name=self.task.short_name, **question.values)
        return Complete(
            (Message("user", "\n\n".join([specification, *self._notes, instruction])),),
            question.prefill,
            question.n,
            question.temperature,
            question.max_tokens,
            question.stop,
            self._seed + turn,
            self.budget.left,
            self._grammar,
        )

    def _counted(
        self, question: Question, request: Complete, parts: Iterable[Completion]
    ) -> Iterator[tuple[Sample, ...]]:
        pending = 0
        for part in parts:
            self.usage.out_of_time |= not self.budget.left
            self.usage.hang = hang_of(self._model)
            self.usage.tokens += sum(s.tokens for s in part.samples) + part.pending_tokens - pending
            self.usage.prompt_tokens += part.prompt_tokens
            pending = part.pending_tokens
            if part.samples:
                self._transcript.record(
                    "prompt",
                    function=self.task.key,
                    agent=question.prompt,
                    messages=request.messages,
                    prefill=request.prefill,
                    answers=part.samples,
                )
                yield part.samples

    def _specifications(self) -> Iterator[str]:
        """Ever shorter: without context and tests, then with the definition alone."""
        brief, task = self.brief, self.task
        yield _specification(brief)
        bare = replace(brief, context=Context("", brief.context.enclosing), tests=())
        yield _specification(bare)
        yield _specification(replace(bare, task=replace(task, description=""), examples=()))


def _specification(brief: Brief) -> str:
    task, context, limits = brief.task, brief.context, brief.limits
    # The docstring already shows its own examples; the newest of the others matter most.
    definition = _brief_definition(brief)
    is_whole = definition == task.definition
    shown = [e for e in brief.examples if e.source == "docstring" and not e.home and is_whole]
    others = [str(example) for example in reversed(brief.examples) if example not in shown]
    description = task.description
    if len(description) > limits.description:  # guidance is appended, so keep the end too
        description = f"{description[: limits.description - 500]} … {description[-500:]}"
    return render(
        "specification",
        module=context.module.strip("\n"),
        enclosing=context.enclosing.strip("\n"),
        function=""
        if task.is_statement
        else indent(definition)
        if context.enclosing
        else definition,
        description=description.strip(),
        examples=_fitting(others, limits.examples)[::-1],
        tests=_fitting(sorted(brief.tests, key=len), limits.tests),
    )


def _brief_definition(brief: Brief) -> str:
    """With a long docstring cut down to its first lines."""
    definition, room = brief.task.definition, brief.limits.docstring
    if len(definition) <= room:
        return definition
    node = signature(brief.task)
    docstring = ast.get_docstring(node) or ""
    if len(docstring) <= room:
        return definition
    start = docstring[:room].rpartition("\n\n")[0] or docstring[:room]
    node.body = [ast.Expr(ast.Constant(f"{start}\n".replace("\n", f"\n{UNIT}")))]
    return ast.unparse(node)


def _fitting(texts: list[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if len(text) <= room:
            kept.append(text)
            room -= len(text)
    return kept


def render(prompt: str, **values: object) -> str:
    return _PROMPTS.get_template(f"{prompt}.j2").render(values).strip()
