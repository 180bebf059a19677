"""What a request's words say about inputs: the cases that they name, and those they rule out."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bot.change.cases import signature
from bot.task import Example, Task
from bot.testgen.arguments import Arguments, Slot, arguments_of, with_arguments
from bot.testgen.traits import form_of, traits_of

MAX_VALUES = 12
_MAX_CHARS = 5000
_EXAMPLE = re.compile(r"(?m)^[ \t]*>>>.*(\n(?![ \t]*>>>).*\S.*)*")
_VALUE = re.compile(
    r"""(?<!\w)("[^"\n]{0,30}"|'[^'\n]{0,30}')(?!\w)|`([^`\n]{1,30})`"""
    r"|(?<![\w.-])(-?\d{1,9}(?:\.\d{1,6})?)(?![\w-]|\.\d)"
)
_NOT = r"(?<!non-)(?<!non )(?<!not )(?<!never )\b"
_NAMING = {
    rf"{_NOT}empty|\bno (words|items|elements)|has none": ("empty", "blank"),
    rf"{_NOT}negative|\bsign(ed|s)?\b|absolute|\binteger": ("negative", "all negative"),
    rf"{_NOT}zero": ("zero",),
    r"\btie|duplicat|repeat|unique|distinct|more than once|\bsame\b": ("repeat", "tie", "equal"),
    r"\bequal|inclusive|at (least|most)": ("equal", "all equal"),
    r"case\b|capital": ("upper", "inner upper", "lower"),
    r"space|\bblank|\bwords?\b": ("spaces", "margin", "blank"),
    r"punctuation|symbol|\bletters?\b|special char": ("punctuation", "digit"),
    r"\bdigits?\b": ("large", "digits"),
    r"\bsingle|only one": ("single",),
    r"\bsort|\border": ("unsorted",),
    r"\bround|decimal|fraction": ("fraction",),
}
_BARRING = {
    rf"{_NOT}positive (int|num|float|whole)|natural number": ("negative", "all negative", "zero"),
    r"non-? ?negative|(not|never) (be )?negative": ("negative", "all negative"),
    r"non-? ?empty|(not|never) (be )?empty|at least one": ("empty",),
    r"non-? ?zero": ("zero",),
}
# These rules hold by chance in many examples, so they bind only if the words have them too.
_SAID = {
    "sorted": r"\bsorted (list|array|seq|order)",
    "distinct": r"\b(of|are) (distinct|unique)",
    "within": r"index|position|\b[kn]\W?(th)?\b",
}
_RANGE = r"(?<![\w.-])(-?\d{1,9}) ?(?:to|<= ?[a-z_]+ ?<=) ?(-?\d{1,9})(?![\w^*]|\.\d)"
_ON_BAD_INPUT = r"valid|\braises?\b|error|malformed"


class Wording:
    def __init__(self, task: Task, seeds: Sequence[Example]) -> None:
        """`seeds` are inputs that the function is meant for."""
        docstring = "" if task.is_statement else ast.get_docstring(signature(task)) or ""
        text = _EXAMPLE.sub("", f"{docstring}\n\n{task.description}"[:_MAX_CHARS])
        text = re.sub(rf"\b{re.escape(task.short_name)}\(.*", "", text)
        words, given = " ".join(text.lower().split()), list(map(arguments_of, seeds))
        shown = {name for arguments in given for _, name in traits_of(arguments)}
        self._seeds = seeds
        self._barred = _found(_BARRING, words) - shown
        forms = [form_of(arguments) for arguments in given if arguments]
        self._form = {
            rule
            for rule in (set.intersection(*forms) if forms else ())
            if re.search(_SAID.get(str(rule[0]), ""), words)
        }
        self._ranges = _ranges(words, given)
        if re.search(_ON_BAD_INPUT, words):
            self._barred, self._form, self._ranges = set(), set(), {}
        self.traits = _found(_NAMING, words) - self._barred
        self.values = list({repr(value): value for value in _values(text)}.values())[:MAX_VALUES]

    def allows(self, arguments: Arguments) -> bool:
        if self._barred and any(name in self._barred for _, name in traits_of(arguments)):
            return False
        rules = {rule for rule in self._form if set(rule[1:]) <= arguments.keys()}
        within = (_is_within(arguments.get(slot), span) for slot, span in self._ranges.items())
        return all(within) and rules <= form_of(arguments)

    def cases(self) -> Iterator[Example]:
        """Each value that the words spell out, in each place of the simplest seeds that it fits."""
        seeds = sorted(self._seeds, key=lambda seed: len(str(seed.input)))
        places: dict[tuple[Slot, type], list[Example]] = {}
        for seed in seeds:
            for slot, old in arguments_of(seed).items():
                places.setdefault((slot, type(old)), []).append(seed)
        for value in self.values:
            for (slot, kind), fitting in places.items():
                if type(value) is kind or (type(value), kind) == (int, float):
                    yield from (with_arguments(seed, {slot: value}) for seed in fitting[:2])


def _ranges(words: str, given: Sequence[Arguments]) -> dict[Slot, tuple[int, int]]:
    """For a whole number, the widest range such as "1 to 12" that all of its values keep to."""
    spans = [(int(low), int(high)) for low, high in re.findall(_RANGE, words)]
    slots = {slot for arguments in given for slot, v in arguments.items() if type(v) is int}
    return {
        slot: span
        for span in sorted(spans, key=lambda span: span[1] - span[0])
        for slot in slots
        if all(_is_within(arguments.get(slot), span) for arguments in given)
    }


def _is_within(value: object, span: tuple[int, int]) -> bool:
    return not isinstance(value, int) or span[0] <= value <= span[1]


def _found(table: dict[str, tuple[str, ...]], words: str) -> set[str]:
    return {name for pattern, names in table.items() if re.search(pattern, words) for name in names}


def _values(text: str) -> Iterator[object]:
    for quoted, code, number in _VALUE.findall(text):
        with suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            yield ast.literal_eval(quoted or code or number)
        if code and not code.isidentifier() and not re.search(r"""["'(\[{=]""", code):
            yield code
