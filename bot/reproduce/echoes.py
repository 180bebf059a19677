"""Compare what a report says with what a step did, and spell a wish in the step's own terms."""

import ast
import difflib
import re
from dataclasses import dataclass, replace
from enum import Enum

from bot.intake.syntax import literal
from bot.reproduce.phrases import ERROR_NAME, Form, Mood, Phrase
from bot.runs.records import StepRecord
from bot.task import Step

_ALIKE = 0.5  # unquoted words are a result if they are this much like the one that came
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class View(Enum):
    """How a step's result is looked at."""

    VALUE = "{}"
    ITEMS = "list({})"
    TRUTH = "bool({})"
    STRIPPED = "({}).strip()"
    TEXT = "str({})"
    REPR = "repr({})"
    PRINTED = "printed"
    MESSAGE = "message"  # of the exception


@dataclass(frozen=True)
class Wanted:
    """With neither `expected` nor `raises`, it only must not crash."""

    view: View = View.VALUE
    expected: str | None = None
    raises: str | None = None


def echoes(phrase: Phrase, record: StepRecord) -> bool:
    """Whether the phrase says what happened."""
    phrase = _settled(phrase, record)
    text = _squeezed(phrase.text)
    if record.loops or not text:
        return False
    if record.raised:
        name, message = record.raised[0], _squeezed(record.text)
        if phrase.form is Form.ERROR:
            return text.rpartition(".")[2] in record.raised
        is_quoted = len(message) > 10 and message in text
        return is_quoted or bool(re.search(rf"\b{name}(?::|$)", text)) or _unquoted(text) == message
    if phrase.form in (Form.ERROR, Form.CALM, Form.ACCEPTED, Form.SAME):
        return False
    results = [record.printed] if record.printed else []
    results += [] if record.printed and record.shown == "None" else [record.shown, record.text]
    spellings = {text, _squeezed(_unquoted(phrase.text))}
    if record.type in ("int", "float") and phrase.form is Form.LITERAL:
        spellings = {text}
    return is_same(phrase.text, record.shown) or bool(spellings & set(map(_squeezed, results)))


def is_same(text: str, shown: str) -> bool:
    """Whether they spell one value."""
    ours, theirs = literal(text), literal(shown)
    if ours is None or theirs is None:
        return _squeezed(text) == _squeezed(shown)
    is_alike = ("True" in ours, "False" in ours) == ("True" in theirs, "False" in theirs)
    return is_alike and bool(ast.literal_eval(ours) == ast.literal_eval(theirs))


def likeness(text: str, record: StepRecord) -> float:
    got = (record.printed or record.text)[:300]
    return difflib.SequenceMatcher(None, _unquoted(text)[:300], got).ratio()


def wanted(phrase: Phrase, step: Step, record: StepRecord, code: str) -> Wanted | None:
    """None if the phrase can be no result of this step. `code` is all that the reporter ran."""
    if phrase.form in (Form.CALM, Form.ACCEPTED, Form.ERROR):
        return _yes_or_no(phrase, step, record)
    phrase = _settled(phrase, record)
    if phrase.form is Form.WORDS and record.raised and not step.is_caught and step.value:
        return Wanted(expected=value) if (value := literal(phrase.text)) else None
    text = phrase.text.strip()
    if "\n\t" in record.text + record.shown and "\n " in text and "\t" not in text:
        return None  # pasting turned its tabs into spaces, so no fix could meet it
    if error := re.fullmatch(rf"(?s)(?:Traceback.*\n)?({ERROR_NAME})(?:: ([^\n]*))?", text):
        return _an_error(error[1], error[2], record)
    if step.is_caught and record.raised and likeness(text, record) > _ALIKE:
        return Wanted(View.MESSAGE, repr(_unquoted(text)))
    if not step.value or (record.printed and record.shown == "None"):
        lines = _lines(phrase, record, code) if "print" in step.code or record.printed else None
        return Wanted(View.PRINTED, repr(lines)) if lines else None
    if phrase.form is Form.WORDS and not _is_a_result(text, record):
        return None
    is_text = record.type == "str" or _string(record.shown) is not None
    return _a_text(text, phrase.form, record) if is_text else _a_value(text, step, record)


def _yes_or_no(phrase: Phrase, step: Step, record: StepRecord) -> Wanted:
    """Code says no with an exception, or with a false result of any kind."""
    if phrase.form is Form.ERROR:
        is_a_check = phrase.text == "Exception" and record.type == "bool"
        is_a_check &= not re.search(r"(?i)\b(?:rais|throw|exception)", phrase.passage.text)
        return Wanted(View.TRUTH, "False") if is_a_check else Wanted(raises=phrase.text)
    says_no = phrase.form is Form.ACCEPTED or record.type != "NoneType"
    says_no &= record.truth is False and not re.match(r"[\d\[({'\"]", record.shown)
    return Wanted(View.TRUTH, "True") if says_no and step.value else Wanted()


def _settled(phrase: Phrase, record: StepRecord) -> Phrase:
    """Settle by the result what the words leave open."""
    if phrase.form is Form.QUOTED:
        bare = _unquoted(phrase.text)[:-1]
        is_own = record.text.endswith(".") or (bare == record.text and phrase.mood is Mood.WISH)
        return replace(phrase, form=Form.LITERAL, text=phrase.text if is_own else repr(bare))
    if (
        record.type != "str"
        and re.fullmatch(r"[\w.]*[\[({].*", record.shown)
        and not record.printed
    ):
        is_wrapped = "\n" not in record.text and phrase.form is Form.SHOWN
        phrase = (
            replace(phrase, text=re.sub(r",\n\s*", ", ", phrase.text)) if is_wrapped else phrase
        )
    if phrase.form is not Form.MEASURE:
        return phrase
    if record.type in ("int", "float", "Decimal", "Fraction"):
        return replace(phrase, form=Form.LITERAL, text=phrase.text.split()[0])
    return replace(phrase, form=Form.WORDS)


def _an_error(name: str, message: str | None, record: StepRecord) -> Wanted:
    if message and name.rpartition(".")[2] in record.raised:
        return Wanted(View.MESSAGE, repr(message))
    return Wanted(raises=name)


def _a_text(text: str, form: Form, record: StepRecord) -> Wanted | None:
    value = literal(text)
    # Printed text has no quotes of its own to speak of, unless the present one has some too.
    is_bare = _string(text) is None or (form is not Form.LITERAL and record.text[:1] in ("'", '"'))
    is_other_kind = value in ("None", "True", "False") or form is Form.LITERAL
    is_other_kind &= not re.fullmatch(r"[-\d.]+", record.text) or value == "None"
    if is_other_kind and re.fullmatch(r"[-\d.]+", text):
        return None  # a figure in a sentence about a text
    if is_bare and not is_other_kind:  # a block does not show the blank lines around it
        is_padded = record.text != record.text.strip("\n")
        return Wanted(View.STRIPPED if is_padded else View.VALUE, repr(text))
    return Wanted(expected=value)


def _a_value(text: str, step: Step, record: StepRecord) -> Wanted | None:
    value = literal(text)
    if value is None:
        if not record.raised and record.shown != "None" and _is_unlike(text, record):
            return None
        if record.raised and not step.prints and not re.search(r"\w\(.*\)|^<", text, re.S):
            return Wanted(View.TEXT, repr(text))
        is_printed = step.prints or (not record.raised and "(" not in text and "<" not in text)
        return Wanted(View.TEXT if is_printed else View.REPR, repr(text))
    if record.is_lazy and value.startswith("["):
        return Wanted(View.ITEMS, value)
    if (
        not record.raised
        and literal(record.shown) is None
        and value not in ("None", "True", "False")
    ):
        return Wanted(View.TEXT, repr(_unquoted(text)))
    return Wanted(expected=value)


def _is_unlike(text: str, record: StepRecord) -> bool:
    """Whether no result of this kind would be spelled so."""
    ours, theirs = (re.match(r"[\w.]+\(", spelling) for spelling in (record.shown, text))
    if ours and theirs:
        return ours[0] != theirs[0] and ours[0].endswith(theirs[0])
    is_as_shown = text[:1] == record.shown[:1]
    return not is_as_shown and likeness(text, record) < _ALIKE and not record.is_lazy


def is_a_part(phrase: Phrase, record: StepRecord) -> bool:
    """Whether the phrase quotes a piece of the result, and not the whole."""
    is_quoted = phrase.form in (Form.LITERAL, Form.SHOWN) and phrase.passage.kind != "output"
    is_made_of_parts = record.type not in ("int", "float", "bool", "NoneType", "")
    text = _unquoted(phrase.text)
    is_inside = bool(text) and text in (record.printed or record.text)
    return is_quoted and is_made_of_parts and is_inside and not echoes(phrase, record)


def _is_a_result(text: str, record: StepRecord) -> bool:
    if literal(text) is not None:
        return True
    return not record.raised and likeness(text, record) >= _ALIKE


def _lines(phrase: Phrase, record: StepRecord, code: str) -> list[str] | None:
    """What should be printed. Words without quotes count only if the code has them too."""
    if phrase.form is not Form.WORDS:
        return _unquoted(phrase.text).strip("\n").split("\n")
    if record.printed and likeness(phrase.text, record) >= _ALIKE:
        return [phrase.text]
    words = re.split(r",? (?:and then|then|and|followed by) |, ", phrase.text)
    words = [word.strip("`'\"") for word in words]
    return words if set(words) <= set(re.findall(r"[\w.]+", code)) else None


def _string(text: str) -> str | None:
    """What the text holds, if it is a string literal."""
    value = ast.literal_eval(literal(text) or "None")
    return value if isinstance(value, str) else None


def _unquoted(text: str) -> str:
    return text if (string := _string(text)) is None else string


def _squeezed(text: str) -> str:
    """Editors strip the ends of lines, and a pasted address is never ours."""
    return "\n".join(line.strip() for line in _ADDRESS.sub("", text).strip().split("\n"))
