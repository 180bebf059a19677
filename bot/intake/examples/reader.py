"""Walk a text line by line, and hand each part to the reader of its form."""

import ast
import re
import textwrap
from dataclasses import dataclass

from bot.arithmetic import number
from bot.intake.examples import code, doctests, phrases, printed, tables
from bot.intake.examples.doubts import is_doubtful
from bot.intake.examples.logs import without_logs
from bot.intake.examples.prose import read_prose
from bot.intake.examples.results import Mood, Result, as_value, result_after, result_at
from bot.intake.examples.session import MAX_EXAMPLES, Session
from bot.intake.examples.subject import Subject
from bot.intake.syntax import (
    MAX_BRACKETS,
    MAX_EXAMPLE_CHARS,
    atom_end,
    expression,
    open_brackets,
    pythonic,
    segment,
    split_at_semicolons,
    statements,
    used_names,
)
from bot.intake.text import MAX_TEXT_CHARS
from bot.task import Example

_MAX_STATEMENT_LINES = 100
_MAX_DECORATORS = 5

_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})[^`]*")
_FENCED = re.compile(r"\n?```\w*\n([^`\n]+|[\[{][^`]+)\n```")
_PROMPT = re.compile(r"(\s*)(?:>>>|In \[\d+\]:) ?(.*)")
_BULLET = re.compile(r"\s*+(?:> )*(?:/stubwright\s+)?(?:(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\] )?)?")
_TITLE = re.compile(
    r"#{1,6} +(?![-=]>)(.+)|\*\*([^*]+)\*\*:?|([^`]{1,200}):|(Examples?|Expected|Actual)"
)
_LABEL = re.compile(
    r"(?i)\**(?:(?:example|sample) )?(?P<label>inputs?|call|(?:expected|actual|desired|current)"
    r"(?: (?:output|result|value|behaviou?r))?|output|result|got|want(?:ed)?)"
    r"(?: \d+)?\**\s?:\**\s*(?P<rest>.*)"
)


@dataclass(frozen=True)
class Reading:
    examples: tuple[Example, ...] = ()
    unreadable: tuple[str, ...] = ()
    prose: str = ""  # the text without its examples


def read(text: str, subject: Subject) -> Reading:
    if len(text) > MAX_TEXT_CHARS:
        return Reading(unreadable=(f"a text of over {MAX_TEXT_CHARS:,} characters",))
    return _Reader(text.replace("\x00", ""), subject).read()


class _Reader:
    """Each `_read` method takes the form at the current line, and says how many lines it took."""

    def __init__(self, text: str, subject: Subject) -> None:
        self.subject = subject
        self.session = Session(subject)
        # Where doctests are run, the code in the prose between them is no part of them.
        self.prompts = Session(subject) if subject.is_finished else self.session
        self.written = re.split(r"\r\n?|\n", text)
        self.lines = without_logs("\n".join(self.written)).split("\n")
        self.at = 0
        self.fenced = False
        self.announced = False  # a lead-in has said that examples follow
        self.headed = False  # the mood comes from a heading, and lasts until the next
        self.paragraph: list[str] = []
        self.prose: list[str] = []

    def read(self) -> Reading:
        forms = (
            self._read_log,
            self._read_break,
            self._read_doctest,
            self._read_traceback,
            self._read_table,
            self._read_label,
            self._read_printing,
            self._read_code,
            self._read_lone_result,
            self._read_bare_inputs,
        )
        while self.at < len(self.lines) and not (self.session.is_full or self.prompts.is_full):
            line = self.lines[self.at]
            if len(line) > MAX_EXAMPLE_CHARS and f"{self.subject.short_name}(" in line:
                self.session.unreadable(line)
                taken = 1
            else:
                taken = next(filter(None, (form() for form in forms)), 0)
            if not taken:
                self._take_prose(line)
            self.at += taken or 1
        self._flush()
        is_full = self.session.is_full or self.prompts.is_full
        examples, unreadable = self.session.finish()
        if self.prompts is not self.session:
            run, unread = self.prompts.finish()
            examples, unreadable = list(dict.fromkeys(run + examples)), unread + unreadable
        if is_full:
            unreadable.append(f"whatever follows the first {MAX_EXAMPLES} examples")
        prose = re.sub(r"\n{3,}", "\n\n", "\n".join(self.prose)).strip()
        return Reading(tuple(examples), tuple(unreadable), prose)

    @property
    def bare(self) -> str:
        """The current line without its indent and list marker."""
        line = self.lines[self.at]
        bullet = _BULLET.match(line)
        return line[bullet.end() if bullet else 0 :].rstrip()

    def _flush(self) -> None:
        if self.paragraph and (rest := read_prose(self.session, "\n".join(self.paragraph))):
            self.prose.append(rest)
        self.paragraph = []

    def _take_prose(self, line: str) -> None:
        title = _TITLE.fullmatch(line.strip()[:300])
        is_heading = bool(title and not title[3] and not self.fenced)
        if is_heading:
            self._flush()
        self.paragraph.append(line)
        if title or line.rstrip().endswith(":"):
            self._flush()
            self._announce(re.split(r"[.!?] ", line[-200:])[-1].strip("#*: "), is_heading)
        elif phrases.EXAMPLES_TITLE.match(line.strip()):
            self.announced = True

    def _announce(self, title: str, is_heading: bool) -> None:
        self.announced = bool(phrases.EXAMPLES_TITLE.search(title)) or (
            self.announced and self.headed and not is_heading
        )
        if self.subject.own:
            self.session.move_on()  # what follows "Raises:" is not about the last example
            return
        wanted, observed = phrases.WANTED_TITLE.search(title), phrases.OBSERVED_TITLE.search(title)
        if wanted and not is_heading and phrases.INPUT_TITLE.search(title):
            self.session.mood = None
        elif wanted and observed:
            is_wish = wanted.start() > observed.start() or "expect" in wanted[0].lower()
            self.session.mood = None if is_heading else Mood.WANTED if is_wish else Mood.OBSERVED
        elif wanted or observed:
            self.session.mood = Mood.WANTED if wanted else Mood.OBSERVED
        elif is_heading and title.lower().startswith("example"):
            self.session.mood = Mood.STATED
        elif is_heading or not self.headed:
            self.session.mood = None
        self.headed = is_heading or (self.headed and not (wanted or observed))

    def _read_log(self) -> int:
        """An entry without a call may show the format that the function is to handle."""
        entry = self.written[self.at]
        if self.lines[self.at] or not entry:
            return 0
        self._flush()
        self.prose += [] if re.search(r"\w\(", entry) else [entry]
        return 1

    def _read_break(self) -> int:
        line = self.lines[self.at]
        fence = bool(_FENCE.fullmatch(line))
        if line.strip() and not fence:
            return 0
        self._flush()
        self.fenced ^= fence
        self.prose.append("")
        following = self.lines[self.at + 1] if self.at + 1 < len(self.lines) else ""
        led_in = self.at > 0 and self.lines[self.at - 1].rstrip("* ").endswith(":")
        if not (self.headed or self.fenced or led_in) and re.match(r"[^\W\d]+ [^=]", following):
            self.session.mood = None
        return 1

    def _read_doctest(self) -> int:
        prompt = _PROMPT.fullmatch(self.lines[self.at])
        if prompt is None:
            return 0
        self._flush()
        indent, source = prompt[1], [prompt[2]]
        output: list[str] = []
        end = self.at + 1
        while end < len(self.lines) and (
            more := re.fullmatch(r"\s*\.\.\.:?(?: (.*))?", self.lines[end])
        ):
            is_misplaced = self._is_output(source, more[1] or "")
            (output if is_misplaced else source).append(more[1] or "")
            end += 1
        while end < len(self.lines) and (line := self.lines[end]).strip():
            ends = (
                _PROMPT.fullmatch(line) or _FENCE.fullmatch(line) or line.strip() in ('"""', "'''")
            )
            if (
                ends
                or (line[: len(indent)].strip() and output)
                or ("print(" not in "".join(source) and self._follows_value(output, line))
            ):
                break
            output.append(re.sub(r"^Out\[\d+\]: ?", "", line.removeprefix(indent)).rstrip())
            end += 1
        shown = "\n".join(output)
        printed = "print(" in "".join(source) or self.subject.prints
        shown = shown if printed else textwrap.dedent(shown)
        doctests.read_doctest(self.prompts, "\n".join(source).strip(), shown)
        return end - self.at

    def _is_output(self, source: list[str], line: str) -> bool:
        """Whether a value stands behind `...`, though the expression above it is complete."""
        is_value = not self.subject.is_finished and len(source) == 1 and as_value(line)
        return bool(is_value and expression(source[0]) and not line.startswith((" ", "\t")))

    def _follows_value(self, output: list[str], line: str) -> bool:
        """Whether a line is prose that follows a complete output with no blank line between."""
        if len(output) != 1 or self.subject.prints:
            return False
        return bool(re.match(r"\s*[A-Za-z#:]", line)) and as_value(output[0]) is not None

    def _read_traceback(self) -> int:
        if not self.bare.startswith("Traceback (most recent"):
            return 0
        self._flush()
        indent = len(self.lines[self.at]) - len(self.lines[self.at].lstrip())
        end = self.at + 1
        while end < len(self.lines) and self.lines[end][indent:].startswith(
            (" ", "\t", "File ", "...")
        ):
            end += 1
        self.session.lone_result(Result(Mood.OBSERVED), self.bare)
        return end - self.at + (end < len(self.lines) and not _FENCE.fullmatch(self.lines[end]))

    def _read_table(self) -> int:
        table = tables.table_at(self.lines, self.at)
        if table is None:
            return 0
        self._flush()
        rows, end = table
        if not tables.read_table(self.session, rows, self.announced):
            self.prose += self.lines[self.at : end]
        return end - self.at

    def _read_label(self) -> int:
        """Read "Input: 3", "Output: 6" and "Expected: 4"."""
        found = _LABEL.fullmatch(self.bare)
        if found is None:
            return 0
        label, rest = found["label"].lower(), found["rest"]
        is_input = label.startswith(("input", "call"))
        if not rest and not (self.subject.own or self.announced or is_input or label == "output"):
            return 0
        rest, taken = self._labelled_text(rest, is_input)
        self._flush()
        if is_input:
            return taken if self._read_input(rest, taken) else 0
        if not rest or (self.subject.is_named_in(rest) and "(" in rest):
            self._announce(label, is_heading=False)
            return 0
        mood = Mood.WANTED if phrases.WANTED_TITLE.search(label) else Mood.REPORTED
        result = result_at(rest, 0, Mood.OBSERVED if phrases.OBSERVED_TITLE.search(label) else mood)
        return taken if self.session.lone_result(result, f"{label}: {rest}") else 0

    def _labelled_text(self, rest: str, is_input: bool) -> tuple[str, int]:
        """What follows a label, on its own line and below, and how many lines that takes."""
        following = self.lines[self.at + 1 : self.at + _MAX_STATEMENT_LINES]
        if not rest and (block := _FENCED.match("\n".join(following))):
            return " ".join(block[1].split("\n")).strip(), block[0].count("\n") + 2
        taken = 1
        for line in following:
            is_open = open_brackets(rest) > 0 or not rest
            if not (is_open or (is_input and re.match(r"\s*\w+ ?[=:] ", line))):
                break
            if not line.strip() or _LABEL.fullmatch(line.strip()) or _FENCE.fullmatch(line):
                break
            rest += (" " if is_open else ", ") + line.strip()
            taken += 1
        return rest.strip(), taken

    def _read_input(self, text: str, taken: int) -> bool:
        inputs, *output = re.split(
            r"(?i),?\s(?:[-=]>\s|→\s)?(?:expected )?output: ?", text, maxsplit=1
        )
        inputs = re.sub(r"(^|, )(\w+) ?: ", r"\1\2=", inputs.replace("`", ""))
        if self.subject.is_named_in(inputs) and "(" in inputs:
            call: str | None = pythonic(inputs)
        elif self.subject.alone:
            call = tables.call_with(self.subject, inputs)
        else:
            return False
        after = " ".join(self.lines[self.at + taken : self.at + taken + 2])
        if call and (node := expression(call)) and self._is_literal_call(node):
            result = result_at(output[0], 0, Mood.STATED) if output else None
            self.session.claim(call, result, f"Input: {text}")
            return True
        if re.search(r"[\d\"'\[]", inputs) and re.search(
            r"(?i)output\W+[-\d\"'\[({]", text + after
        ):
            self.session.unreadable(f"Input: {text}")
        return False

    def _is_literal_call(self, node: ast.expr) -> bool:
        return all(
            n[0].isupper() or n in (self.subject.short_name, "set") for n in used_names(node)
        )

    def _read_printing(self) -> int:
        if self.subject.own or not (self.bare.startswith("for ") or "print" in self.bare):
            return 0
        text, taken = self._statement()
        nodes = statements(source := pythonic(text)) or []
        if len(nodes) != 1 or not self._is_code(nodes[0]):
            return 0
        self._flush()
        if printed.read_remark(self.session, source, nodes[0]):
            return taken
        below = self.lines[self.at + taken :][:_MAX_STATEMENT_LINES] if self.fenced else []
        output = printed.read_loop(self.session, source, nodes[0], below)
        return taken + output if output else 0

    def _read_code(self) -> int:
        text, taken = self._statement()
        pieces = list(split_at_semicolons(text))
        if len(pieces) > 1 and "\n" not in text and "`" not in pieces[0]:
            # A reply that the bot offered has "; " for its line ends, also within a block.
            setup = pythonic("\n".join(pieces[:-1]))
            if (
                pieces[-1].strip()
                and (nodes := statements(setup))
                and all(map(self._is_code, nodes))
            ):
                self._flush()
                for node in nodes:
                    code.read_statement(self.session, setup, node)
                if not self._read_statements(pieces[-1].strip()):
                    self.paragraph.append(pieces[-1])
                return taken
        return taken if self._read_statements(text) else 0

    def _statement(self) -> tuple[str, int]:
        """The current line, with the lines that continue it."""
        first = self.bare
        margin = len(self.lines[self.at].rstrip()) - len(first)
        opens_block = re.match(r"@|(?:async |def |class |with |for |while |if |try\b)", first)
        lines, depth = [first], open_brackets(first)
        if not opens_block and (depth <= 0 or not re.match(r"assert |[\w.]+(?:\(| = )", first)):
            return first, 1
        decorated, decorators = first.startswith("@"), 1
        for line in self.lines[self.at + 1 : self.at + _MAX_STATEMENT_LINES]:
            decorators += decorated and line.lstrip().startswith("@")
            if decorators > _MAX_DECORATORS or depth > MAX_BRACKETS:
                return first, 1
            inside = not line[: margin + 1].strip() or re.match(
                r"\s*(?:else|elif|except|finally)\b", line
            )
            decorated = decorated and not re.match(r"(?:async )?def |class ", lines[-1])
            if _FENCE.fullmatch(line) or not (depth > 0 or (opens_block and (inside or decorated))):
                break
            lines.append(line[margin:] if not line[:margin].strip() else line)
            depth += open_brackets(line)
        text = "\n".join(lines).rstrip()
        return text, text.count("\n") + 1

    def _read_statements(self, text: str) -> bool:
        source = pythonic(text)
        if raised := re.fullmatch(r"(.+) raises ((?:\w+\.)*[A-Za-z_]\w*)", source):
            call = expression(raised[1])
            is_class = not raised[2].islower() or "." in raised[2]
            is_call = call is not None and not isinstance(call, ast.Name)
            if is_class and is_call and self.session.concerns(raised[1]):
                self._flush()
                return self.session.claim(raised[1], Result(Mood.REPORTED, raises=raised[2]), text)
        nodes = statements(source)
        if not nodes or not all(map(self._is_code, nodes)):
            if text.startswith("assert ") and f"{self.subject.short_name}(" in text:
                self.session.unreadable(text)
                return True
            return False
        last = nodes[-1]
        if isinstance(last, ast.Expr) and self._has_remark(source, last):
            return False
        self._flush()
        for node in nodes:
            code.read_statement(self.session, source, node)
        if isinstance(last, ast.Assign | ast.Expr) and self._is_formula(last):
            self.prose.append(text)
        return True

    def _is_formula(self, node: ast.stmt) -> bool:
        return bool(used_names(node) & set(self.subject.parameters or ()))

    def _has_remark(self, source: str, node: ast.Expr) -> bool:
        """Whether a comment after a call may give its result, which is for the prose reader."""
        text = segment(source, node)
        end = atom_end(source, 0)
        if isinstance(node.value, ast.Compare):
            comment = source.partition(text)[2]
            return not self.subject.own and bool(re.match(r"\s*#.*(?:should be|expected)", comment))
        following = "\n".join(self.lines[self.at + 1 : self.at + 2])
        whole = f"{source}\n{following}"
        return end is not None and bool(result_after(whole, end, corrections=False, faulty=False))

    def _is_code(self, node: ast.stmt) -> bool:
        """Whether a line that parses was meant as a statement: "Note: this" parses too."""
        match node:
            case ast.AnnAssign(value=None):
                return False
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                free = {n for n in used_names(value) if not self.session.knows(n)}
                return not free & set(self.subject.parameters or ()) and (
                    not free
                    or any(
                        isinstance(n, ast.Call | ast.Attribute | ast.Lambda)
                        for n in ast.walk(value)
                    )
                )
            case ast.Expr(ast.Compare(ops=operators) as value):
                worded = isinstance(operators[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)
                return not worded or (self.fenced and bool(used_names(value)))
            case ast.Expr(ast.Call() | ast.Await() as value):
                spaced = (
                    isinstance(value, ast.Call)
                    and not (self.fenced or self.subject.is_named_in(ast.unparse(value)))
                    and bool(re.match(r"[\w.]+ \(", self.bare))
                )
                free = {n for n in used_names(value) if not self.session.knows(n)}
                return not spaced and not free & set(self.subject.parameters or ())
            case (
                ast.Expr() | ast.Return() | ast.Pass() | ast.Raise() | ast.Continue() | ast.Break()
            ):
                return False
        return True

    def _read_lone_result(self) -> int:
        """Read a result apart from its call: under "Expected", or after a transcript."""
        text = self.bare.removeprefix("# ") if self.fenced else self.bare
        mood = self.session.mood
        said = None if self.subject.own else phrases.WISH.match(text)
        if said and not self.subject.is_named_in(text):
            self._flush()
            result = result_at(text, said.end(), Mood.WANTED)
            return int(result.is_readable and self.session.lone_result(result, text))
        is_apart = self.subject.own and not self.lines[self.at - 1].strip()
        if self.paragraph or is_apart or text.startswith(":") or self.subject.is_named_in(text):
            return 0
        if not (mood in (Mood.WANTED, Mood.OBSERVED) or self.session.awaits_result):
            return 0
        text = re.sub(r"(?i)^(?:it|this) ", "", text)
        result = result_at(text, 0, mood or Mood.REPORTED)
        value = expression(result.expected or "")
        if value and any(map(self.session.knows, used_names(value))):
            return 0  # the next statement
        whole = (
            result.raises
            or not re.search(r"\w", text[result.end :])
            or text[result.end :].startswith((",", " (", " #", "  #"))
        )
        return int(bool(result.is_readable and whole) and self.session.lone_result(result, text))

    def _read_bare_inputs(self) -> int:
        """Read `"abc" -> "cba"`. Unless examples were announced, both sides must be values."""
        if not self.subject.alone or self.subject.is_named_in(self.bare):
            return 0
        text = self.bare
        for arrow in list(
            re.finditer(rf"\s(?:{phrases.ARROW}|becomes|gives|returns|raises|should)\s", text)
        )[:5]:
            inputs = text[: arrow.start()].replace("`", "")
            if not re.match(r"[-\d\"'\[({\u201c\u2018]|True|False|None|\w+ ?=[^=>]", inputs) or (
                arrow[0].strip() == "=" and not (self.announced and as_value(inputs))
            ):
                continue
            call = tables.call_with(self.subject, inputs)
            result = result_after(text, arrow.start(), corrections=False, faulty=False)
            is_plain = result and result.is_readable and not self.subject.faulty
            if result and arrow[0].strip() in ("=", "==") and _is_working(inputs, result):
                return 0
            if call and result and (self.announced or is_plain):
                self._flush()
                if is_doubtful(text, 0, arrow.start(), result.end, is_corrected=False):
                    result = Result(result.mood)
                return int(self.session.claim(call, result, text))
        return 0


def _is_working(left: str, right: Result) -> bool:
    """Whether an equation is true arithmetic, as `12 = 3 * 4`, which explains an example."""
    one, other = expression(left), expression(right.expected or "")
    has_operator = isinstance(one, ast.BinOp) or isinstance(other, ast.BinOp)
    return has_operator and number(one) is not None and number(one) == number(other)
