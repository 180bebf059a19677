"""Walk through a report, and keep its steps and its words in the order in which they stand."""

import ast
import io
import itertools
import re
import textwrap
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from bot.intake.examples.tables import table_at
from bot.intake.project import Project
from bot.intake.report.guesses import guesses
from bot.intake.report.listing import ARROW, DASH_C, PROMPT, Listing, is_code, listing, tree_of
from bot.intake.report.steps import MAINS, Placed, steps_of
from bot.intake.syntax import atom_end, bound_names, literal, pythonic
from bot.intake.text import blocks, sentences
from bot.source import FunctionNode, parse
from bot.task import BugReport, Passage, Step

MAX_STEPS = 120
MAX_PASSAGES = 400
MAX_SENTENCE_CHARS = 1_000
_MAX_PATHS = 5

_SPAN_OR_CALL = re.compile(r"(`+)([^`\n]{1,1000})\1|(?<![\w.`])[^\W\d][\w.]{0,200}\(")
_RESULT_FOLLOWS = re.compile(
    r"(?i)\b(?:expect\w*|actual\w*|output|result|got|gets?|gives?|returns?|prints?|saw|see"
    r"|instead|should be|happen\w*)\b[^.\n]{0,30}$"
)
_ORDER = re.compile(r"(?i)\b(?:add|adding|implement|write|create|propos\w+|new|include)\b")
_RAISES = re.compile(r"(?m)^(\w[^`\n]*\)) raises ([\w.]+) *$")  # as our own replies have it
_LABEL_LINE = re.compile(r"(?im)^ *((?:expect|actual|got|output|should|result)[\w ]{0,20}:) *$")
_BLAMED = re.compile(r"(?m)^\w+Error: [^'\n]{0,80}'(\w+)'")  # the class that an error is about
_LONE_TICK = re.compile(r"(?m)^``? *$")  # meant as a fence
_MARKUP = re.compile(r"^\s*(?:[-*+] |\d+[.)] )")


def read_report(
    project: Project, title: str, body: str, comments: Sequence[str], *, may_guess: bool = False
) -> BugReport | None:
    """None if no code in it names anything of the project's."""
    reader = _Reader(project)
    reader.sentence(title)
    reader.above = ""
    reader.document(_LONE_TICK.sub("```", body) if "```" not in body else body)
    for comment in comments:
        reader.is_later, reader.heading, reader.above = True, "", ""
        reader.document(_RAISES.sub(r"with raises(\2): \1", comment))
    steps, passages = tuple(reader.steps), tuple(reader.passages[:MAX_PASSAGES])
    first = [step for step in steps if not step.is_later]
    if may_guess and all(step.is_inline for step in first) and not _paths(project, first):
        steps += tuple(guesses(project, passages))
    paths = _paths(project, steps)
    return BugReport(title, steps, passages, paths) if paths else None


def scaffolding(project: Project, report: BugReport) -> set[str]:
    """The functions and classes that the reporter wrote only to show the fault."""
    nodes = [(step, next(iter(parse(step.code).body), None)) for step in report.steps]
    own = {node.name for _, node in nodes if isinstance(node, FunctionNode | ast.ClassDef)}
    uses = [s for s, n in nodes if not isinstance(n, FunctionNode | ast.Import | ast.ImportFrom)]
    blamed = (
        name for p in report.passages if p.kind == "output" for name in _BLAMED.findall(p.text)
    )
    is_a_crash = re.search(r"[a-z](?:Error|Exception)\b", report.title) or any(
        any(project.defining("class", name)) for name in blamed
    )
    if not _paths(project, uses, own) and not (is_a_crash and not _ORDER.search(report.title)):
        return set()
    said = (p.text for p in report.passages if p.kind == "sentence" and _ORDER.search(p.text))
    return (own | MAINS) - set(re.findall(r"\w+", " ".join([report.title, *said])))


def _paths(
    project: Project, steps: Sequence[Step], own: frozenset[str] | set[str] = frozenset()
) -> tuple[str, ...]:
    names: list[str] = []
    for step in steps:
        for node in ast.walk(parse(f"{step.code}\n({step.value or None}\n)")):
            match node:
                case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name):
                    names += name.split(".")
                case ast.ImportFrom(str(name)):
                    names += name.split(".")
    names = [name for name in dict.fromkeys(names) if name not in own]
    found = [s.path for n in names for kind in ("def", "class") for s in project.defining(kind, n)]
    if not own:
        found += [p for p in project.paths if set(names) & set(p.removesuffix(".py").split("/"))]
    return tuple(dict.fromkeys(found))[:_MAX_PATHS]


class _Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.steps: list[Step] = []
        self.passages: list[Passage] = []
        self.heading = self.above = ""
        self.is_later = False

    @property
    def lead(self) -> str:
        return f"{self.heading}\n{self.above}"

    def document(self, text: str) -> None:
        lines = text.split("\n")
        for block in blocks(text):
            if block.kind == "heading":
                self.heading, self.above = block.text, ""
            elif block.kind == "code":
                self._code(block.text)
            else:
                self._paragraph(block.text.split("\n"), lines[block.lines.start : block.lines.stop])

    def sentence(self, text: str) -> None:
        text = text[:MAX_SENTENCE_CHARS]
        about = self._inline(text)
        is_announced = self.above.rstrip("*_").endswith(":")
        self._add("sentence", text, about, self.lead if is_announced else f"{self.heading}\n")
        self.above = text

    def _paragraph(self, lines: list[str], raw: list[str]) -> None:
        """Code is not always fenced."""
        if any(map(PROMPT.match, raw)):
            self._code("\n".join(raw))
        elif table := table_at(lines, 0):
            self._table(*table[0])
            self._prose("\n".join(lines[table[1] :]))
        elif raw and raw[0].lstrip().startswith(">") and not _SPAN_OR_CALL.search(lines[0]):
            self._add("output", "\n".join(lines), self._last_shown(), self.lead)
        elif len(lines) == 1 and re.fullmatch(r"\*\*[^*`\"]{1,100}(?<!')\*\*:?", lines[0]):
            self.heading, self.above = lines[0].strip("*:"), ""
        elif is_code("\n".join(raw)):
            self._code("\n".join(raw))
        else:
            self._mixed(list(map(_unmarked, lines)))

    def _table(self, titles: list[str], *rows: list[str]) -> None:
        """A row starts with a call, or with the input of one. Its other cells are about that."""
        lead = self.lead if len(titles) == 2 else "\n"  # "Actual and expected:" suits no column
        for first, *cells in rows:
            start, text = len(self.steps), first.strip("` ")[:MAX_SENTENCE_CHARS]
            if not (about := self._given(text)) and is_code(text):
                self._code(text)
            if about := about or self._last_shown(start):
                for title, cell in zip(titles[1:], cells, strict=False):
                    said = f"{title.strip('*_` ')}: {cell}"[:MAX_SENTENCE_CHARS]
                    self._add("comment", said, about, lead)
            else:
                self.sentence(" | ".join([first, *cells]))

    def _given(self, text: str) -> tuple[int, ...]:
        """The one step so far whose call starts with that value."""
        start = re.compile(rf"\w\({re.escape(literal(text) or repr(text))}[,)]")
        found = [index for index, step in enumerate(self.steps) if start.search(step.value)]
        return tuple(found) if len(found) == 1 else ()

    def _mixed(self, lines: list[str]) -> None:
        """A value on the line below a call is what the call gives."""
        in_code: list[bool] = []
        for above, line in itertools.pairwise(["", *lines]):
            is_result = literal(line) is not None or bool(ARROW.match(line))
            in_code.append(is_code(line) or (is_result and is_code(above)))
        for is_run, group in itertools.groupby(zip(in_code, lines, strict=True), lambda x: x[0]):
            text = "\n".join(line for _, line in group)
            self._code(text) if is_run else self._prose(text)

    def _prose(self, text: str) -> None:
        # A line that goes on in lower case was only wrapped.
        for line in re.split(r"\n(?![a-z]+ )|(?<=:)\n", text):
            for sentence in sentences(" ".join(line.split("\n"))):
                self.sentence(sentence.strip())

    def _code(self, text: str) -> None:
        found = listing(text)
        tree = tree_of(found.code)
        placed = steps_of(tree.body) if tree else []
        is_one_value = len(placed) == 1 and not placed[0][1].code and not placed[0][1].is_claim
        is_bare = not (found.outputs or "#" in text or "print" in text or PROMPT.match(text))
        is_repr = is_one_value and is_bare and self._last_shown() and self._expects_output(text)
        if not placed or is_repr:
            self._add("output", text.strip("\n"), (), self.lead)
        else:
            self._merge(placed, found)
        self.above = self.above if DASH_C.search(text) else ""

    def _expects_output(self, text: str) -> bool:
        """`Decimal('1.5')` may be a result or a call. A function that is known is a call."""
        called = re.findall(r"(\w+)\(", text)
        earlier = " ".join(step.value for step in self.steps if not step.is_inline)
        is_again = any(name.islower() and f"{name}(" in earlier for name in called)
        is_again |= any(any(self._project.defining("def", name)) for name in called[:1])
        return bool(_RESULT_FOLLOWS.search(self.above or self.heading)) and not is_again

    def _merge(self, placed: list[Placed], found: Listing) -> None:
        comments = _Comments(found.code)
        notes = sorted(
            [(line, "output", text) for line, text in (found.outputs | comments.outputs).items()]
            + [(line, "comment", text) for line, text in comments.texts.items()]
        )
        first, lead = len(self.steps), self.lead
        for node, step in [*placed, (None, None)]:
            while notes and (node is None or notes[0][0] < node.lineno):
                line, kind, text = notes.pop(0)
                if kind == "output":
                    self._add("output", text, self._last_shown(first), lead)
                elif line in comments.leading:
                    self._add("comment", text, self._inline(text), self.lead)
                    lead = f"{self.heading}\n{text}"
                else:
                    self._add("comment", text, self._last_shown(first), lead)
            if step and len(self.steps) < MAX_STEPS:
                lead = lead if node and comments.is_under_one(node.lineno) else self.lead
                self.steps.append(replace(step, lead=lead, is_later=self.is_later))

    def _last_shown(self, first: int = 0) -> tuple[int, ...]:
        shown = (i for i in range(first, len(self.steps)) if not self.steps[i].is_inline)
        return tuple(shown)[-1:]

    def _inline(self, text: str) -> tuple[int, ...]:
        first = len(self.steps)
        for code in _spans(text):
            tree = tree_of(code) or tree_of(pythonic(code))
            if tree and _is_meant_to_run(tree):
                steps = [replace(step, is_inline=True) for _, step in steps_of(tree.body)]
                self.steps += (replace(s, lead=self.lead, is_later=self.is_later) for s in steps)
        del self.steps[MAX_STEPS:]
        return tuple(range(first, len(self.steps)))

    def _add(
        self,
        kind: Literal["sentence", "comment", "output"],
        text: str,
        about: tuple[int, ...],
        lead: str,
    ) -> None:
        parts = _LABEL_LINE.split(text) if kind == "output" else [text]
        for label, part in zip(["", *parts[1::2]], parts[::2], strict=True):
            own = f"{self.heading}\n{label}" if label else lead
            part = textwrap.dedent(part).strip("\n") if label else part.rstrip("\n")
            if part.strip():
                self.passages.append(
                    Passage(kind, part, len(self.steps), about, own, self.is_later)
                )


class _Comments:
    """Those of one block. Some people write them above a line, and some below it."""

    def __init__(self, code: str) -> None:
        self._lines = ["", *code.split("\n"), ""]
        self.texts: dict[int, str] = {}
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(io.StringIO(code).readline):
                if token.type == tokenize.COMMENT:
                    self.texts[token.start[0]] = token.string.lstrip("# ")[:MAX_SENTENCE_CHARS]
        alone = [number for number in self.texts if self._is_comment(number)]
        self.outputs = {n: text for n in alone if n in self.texts and (text := self._output_at(n))}
        alone = [number for number in alone if number in self.texts]
        sides = {number: (self._code_at(number, -1), self._code_at(number, 1)) for number in alone}
        go_below = (True, False) in sides.values()
        self.leading = {
            n for n, (above, below) in sides.items() if below and not (above and go_below)
        }

    def is_under_one(self, line: int) -> bool:
        """Whether a leading comment stands above, with no blank line between."""
        while line > 0 and self._lines[line].strip() and line not in self.leading:
            line -= 1
        return line in self.leading

    def _output_at(self, number: int) -> str:
        """Take out `# Expected:` and the comment lines below it."""
        if not (_LABEL_LINE.match(self.texts[number]) and self._is_comment(number + 1)):
            return ""
        taken = []
        while self._is_comment(number):
            self.texts.pop(number, None)
            taken.append(self._lines[number].lstrip()[1:])
            number += 1
        return "\n".join(taken)

    def _is_comment(self, number: int) -> bool:
        return self._lines[number].lstrip().startswith("#")

    def _code_at(self, number: int, step: int) -> bool:
        while self._is_comment(number):
            number += step
        return bool(self._lines[number].strip())


def _unmarked(line: str) -> str:
    """Without its bullet, and without backticks that hold the whole of it, if that leaves code."""
    bare = _MARKUP.sub("", line)
    if whole := re.fullmatch(r"(`+)([^`]+)\1", bare.strip()):
        tree = tree_of(whole[2].strip())
        bare = whole[2].strip() if tree and _is_a_line(tree) else bare
    return bare if is_code(bare) else line


def _is_a_line(tree: ast.Module) -> bool:
    """A bare `f(x) == v` stays in its sentence, whose words may say that it is the complaint."""
    steps = [step for _, step in steps_of(tree.body)]
    return not any(step.is_claim for step in steps) and (
        _is_meant_to_run(tree) or any(step.code for step in steps)
    )


def _spans(text: str) -> Iterator[str]:
    at = 0
    while found := _SPAN_OR_CALL.search(text, at):
        end = found.end() if found[2] else atom_end(text, found.start())
        at = end or found.end()
        if found[2]:
            is_pasted = DASH_C.search(found[2]) or PROMPT.match(found[2])
            yield listing(found[2]).code if is_pasted else found[2].strip()
        elif end:
            equal = re.match(r" *== *", text[end:])
            at = (equal and atom_end(text, end + equal.end())) or end
            yield text[found.start() : at]


def _is_meant_to_run(tree: ast.Module) -> bool:
    """`f()`, `f(...)` and `x=1` only name things."""
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.Constant) and node.value is Ellipsis for node in nodes):
        return False
    match tree.body:
        case [ast.Expr(ast.Call(called, [], []))]:
            return any(isinstance(node, ast.Call) for node in ast.walk(called))
        case [ast.Assign() as only] if (
            only.value.col_offset > len(min(bound_names(only) or {""})) + 1
        ):
            return True
    return any(isinstance(node, ast.Call | ast.Import | ast.ImportFrom) for node in nodes)
