"""Work out what a reporter wants of which step. What happened does most of the reading."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.change.cases import expression
from bot.intake.syntax import expression as maybe_expression
from bot.intake.syntax import last_name, used_names
from bot.reproduce.echoes import View, Wanted, echoes, likeness, wanted
from bot.reproduce.obstacles import obstacle
from bot.reproduce.phrases import Form, Mood, Phrase, literal, mood_of, phrases
from bot.runs.records import StepRecord
from bot.source import parse
from bot.task import BugReport, Passage, Step

MAX_PHRASES = 300
_MAX_KIN = 6
_LONGEST_LEAD = 80  # characters that a quotation takes from the line above
_MUTATES = re.compile(
    r"(?i)\b(?:mutat|modif|alter(?:s|ed|ing)?\b|chang|in.place|side.effect|clobber|overwrit|destroy"
    r"|untouched|empti)"
)
_LIKEWISE = re.compile(
    r"(?i)\b(?:likewise|similarly|the same (?:goes )?for|and so (?:should|do))\b"
)
_ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}
_ORDINAL = re.compile(rf"(?i)\bthe ({'|'.join(_ORDINALS)}) (?:one|call|line|case|should|result|ex)")
_LOOPS = re.compile(
    r"(?i)\b(?:hangs?|hanging|for ?ever|never \w+s|infinite|endless|freez\w+|stuck)\b"
)
_AS_FOR = re.compile(
    r"(?i)\b(?:should|expect\w*|ought|must)\b.{0,60}\b(?:the same|just (?:as|like))\b"
)
_AS_BELOW = re.compile(r"(?i)\b(?:should|expect\w*)\b.*\b(?:as|like)\b[^.,]{0,30}:$")
_WRONG = re.compile(r"(?i)\b(?:wrong|incorrect|bug|unexpected|should(?:n't| not))")


@dataclass(frozen=True)
class Wish:
    step: int
    wanted: Wanted
    quote: str = ""  # the words that it rests on; a claim needs none
    value: str = ""  # an expression to look at in place of the step's own
    is_after: bool = False  # whether `value` is looked at once the step has run
    is_later: bool = False
    doubt: str = ""


class Reading:
    """A report's words beside the records of its steps."""

    def __init__(self, report: BugReport, records: Sequence[StepRecord | None]) -> None:
        self.report, self.steps = report, report.steps
        found = (p for passage in report.passages for p in phrases(passage, report.steps))
        self.phrases = list(itertools.islice(found, MAX_PHRASES))
        self.tells_of_a_loop = any(_LOOPS.search(passage.text) for passage in report.passages)
        self.ran = {
            index: record
            for index, record in enumerate(records)
            if record and not obstacle(self.steps[index], record, self.tells_of_a_loop)
        }

    @cached_property
    def wishes(self) -> list[Wish]:
        """One for each thing that is looked at. A later comment has the last word."""
        found = [*self._claims(), *self._stated(), *self._regressions()]
        found.sort(key=lambda wish: (not wish.is_later, not _has_result(wish)))
        found += [*self._opposites(), *self._twins(), *self._unchanged(), *self._crashes()]
        best: dict[tuple[int, str], Wish] = {}
        for wish in found:
            old = best.get((wish.step, wish.value))
            if old is None or (_has_result(wish) and not _has_result(old)):
                best[wish.step, wish.value] = wish
        return list(best.values())

    @cached_property
    def complaint(self) -> int | None:
        """The step whose result the report shows and minds."""
        minded = [i for i in self._observable if self._is_minded(i)]
        shown = [i for i in self._observable if self._echoing(i)]
        is_bug = _WRONG.search(" ".join(passage.text for passage in self.report.passages))
        return next(iter(minded or (shown[-1:] if is_bug or len(shown) == 1 else [])), None)

    @cached_property
    def _observable(self) -> list[int]:
        """The steps whose result comes from the project, at first or second hand."""
        found, tainted = [], set[str]()
        for index, record in self.ran.items():
            step = self.steps[index]
            tree = parse(f"{step.code}\n({step.value or None}\n)")
            is_ours = record.functions or used_names(tree) & tainted or self._echoing(index)
            if record.functions:
                tainted |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name)}
                tainted -= {last_name(n) for n in ast.walk(tree) if isinstance(n, ast.Call)}
            if is_ours and (step.value or record.printed or record.raised or record.loops):
                found.append(index)
        return found

    def _claims(self) -> Iterator[Wish]:
        for index, step in enumerate(self.steps):
            if not step.is_claim or index not in self.ran:
                continue
            around = next((p for p in self.report.passages if index in p.about), None)
            before = around.text.partition(step.value[:8])[0] if around and step.is_inline else ""
            is_told = mood_of(before) in (Mood.COMPLAINT, Mood.UNWANTED)
            if step.is_later or not is_told:
                wish = Wanted(View.VALUE, step.expected, step.raises)
                yield Wish(index, wish, is_later=step.is_later)

    def _stated(self) -> Iterator[Wish]:
        for phrase in self.phrases:
            is_answer = phrase.passage.is_later and phrase.passage.text.strip("`. ") == phrase.text
            if phrase.mood is Mood.WISH or is_answer:
                yield from self._line_by_line(phrase) or self._wishes_of(phrase)

    def _wishes_of(self, phrase: Phrase) -> list[Wish]:
        index, doubt = self._target(phrase)
        if index is None:
            return []
        step, record = self.steps[index], self.ran[index]
        code = "\n".join(f"{s.code}\n{s.value}" for s in self.steps)
        is_same = phrase.form is Form.SAME
        found = self._as_for(phrase.text) if is_same else wanted(phrase, step, record, code)
        if found is None or (step.is_claim and not phrase.passage.is_later):
            return []
        wish = Wish(index, found, _quote(phrase.passage), "", False, phrase.passage.is_later, doubt)
        return [wish, *self._kin(wish, phrase.passage.text)]

    def _line_by_line(self, phrase: Phrase) -> list[Wish]:
        """A block with one line for each `print` of the script."""
        lines, passage = phrase.text.split("\n"), phrase.passage
        shown = [i for i, step in enumerate(self.steps) if step.prints and i < passage.after]
        if phrase.step is not None or passage.kind != "output" or not 1 < len(lines) <= len(shown):
            return []
        pairs = list(zip(shown[-len(lines) :], lines, strict=True))
        if any(index not in self.ran or "\n" in self.ran[index].text for index, _ in pairs):
            return []
        return [w for i, line in pairs for w in self._wishes_of(replace(phrase, text=line, step=i))]

    def _target(self, phrase: Phrase) -> tuple[int | None, str]:
        """The step that a phrase is about, and any doubt of that."""
        if phrase.step is not None and (
            phrase.step in self.ran or phrase.passage.kind != "sentence"
        ):
            return (phrase.step if phrase.step in self.ran else None), ""
        text = phrase.passage.text.replace(phrase.text, "")
        options = [i for i in self._observable if i not in phrase.passage.about]
        options = [i for i in options if phrase.passage.is_later or not self._is_called_right(i)]
        shown = [i for i in options if not self.steps[i].code] or options
        if (ordinal := _ORDINAL.search(text)) and len(shown) > _ORDINALS[ordinal[1].lower()]:
            return (shown[_ORDINALS[ordinal[1].lower()]] if shown else None), ""

        def fit(index: int) -> tuple[object, ...]:
            step, record = self.steps[index], self.ran[index]
            shown_there = (
                p for p in self.phrases if p.step == index and p.passage.kind == "output"
            )
            has_changed = any(not echoes(old, record) for old in shown_there)
            return (
                has_changed and echoes(phrase, record),  # it has been fixed since
                bool(record.raised) and not step.is_caught,
                self._is_minded(index),
                _is_mentioned(step, text),
                echoes(phrase, record),
                not step.is_inline,
                index in shown and (step.prints or record.shown != "None" or bool(record.printed)),
                index < phrase.passage.after,
            )

        fits = {index: fit(index) for index in options}
        best = [index for index in options if fits[index] == max(fits.values())]
        different = {self.ran[index].got for index in best}
        best.sort(key=lambda index: (likeness(phrase.text, self.ran[index]), index))
        doubt = "The report does not say which call it means." * (len(different) > 1)
        return (best[-1] if best else None), doubt

    def _as_for(self, other: str) -> Wanted | None:
        node = maybe_expression(other)
        same = (r for i, r in self.ran.items() if node and self.steps[i].value == ast.unparse(node))
        record = next(same, None)
        if record is None or record.loops:
            return None
        if record.raised:
            return Wanted(raises=record.raised[0])
        return Wanted(expected=literal(record.shown) or other)

    def _kin(self, wish: Wish, sentence: str) -> Iterator[Wish]:
        """ "11 should give '11th', and likewise 12": the input stands in its own result."""
        likewise, expected = _LIKEWISE.search(sentence), wish.wanted.expected or ""
        call = self.steps[wish.step].value
        numbers = re.findall(r"(?<![\w.])\d+(?![\w.])", call)
        if likewise and len(numbers) == 1 and re.findall(r"\d+", expected) == numbers:
            others = re.findall(r"(?<![\w.])\d+(?!\w|\.\d)", sentence[likewise.end() :])
            for other in others[:_MAX_KIN]:
                result = replace(wish.wanted, expected=expected.replace(numbers[0], other))
                value = re.sub(r"(?<![\w.])\d+(?![\w.])", other, call)
                yield replace(wish, wanted=result, value=value)

    def _regressions(self) -> Iterator[Wish]:
        """What an older version gave."""
        dated = [(self._call_of(phrase), phrase) for phrase in self.phrases if phrase.version]
        for phrase in self.phrases:
            call = self._call_of(phrase)
            versions = {other.version for own, other in dated if own == call}
            is_oldest = len(versions) > 1 and phrase.version == min(versions)
            is_shown = phrase.step is not None or phrase.passage.kind == "output"
            if phrase.mood is Mood.OLD or (
                is_oldest and is_shown and phrase.mood is not Mood.UNWANTED
            ):
                wishes = self._wishes_of(phrase) if phrase.form is not Form.ERROR else []
                yield from (wish for wish in wishes if not wish.wanted.raises)

    def _call_of(self, phrase: Phrase) -> str:
        return phrase.passage.kind if phrase.step is None else self.steps[phrase.step].value

    def _opposites(self) -> Iterator[Wish]:
        """A truth value that is minded leaves only one other."""
        for index in self._observable:
            record = self.ran[index]
            for phrase in self._echoing(index) if record.type == "bool" else ():
                is_denied = phrase.mood is Mood.UNWANTED or _WRONG.search(phrase.passage.text)
                is_alone = index == self.complaint and len(self._observable) == 1
                if (is_denied and phrase.step == index) or is_alone:
                    doubt = "" if is_denied else "The report only shows the result that it minds."
                    result = Wanted(expected=repr(not record.truth))
                    yield Wish(index, result, _quote(phrase.passage), doubt=doubt)

    def _twins(self) -> Iterator[Wish]:
        """A call that works, beside one that differs only in a type."""
        asks = next((p for p in self.report.passages if _AS_FOR.search(p.text)), None)
        for index in self._observable:
            for other, record in self.ran.items():
                lead = self.steps[other].lead.rpartition("\n")[2]
                if _AS_BELOW.search(lead) and other > index and self._is_failing(index):
                    result = self._as_for(self.steps[other].value)
                    yield from [Wish(index, result, lead)] if result else ()
                works = not (record.raised or record.loops or self._is_minded(other))
                if not (works and other != index and self._are_twins(index, other)):
                    continue
                said, value = self._echoing(other), literal(record.shown)
                if said and self._is_failing(index):
                    result = wanted(said[0], self.steps[other], record, "")
                    yield from [Wish(index, result, _quote(said[0].passage))] if result else ()
                elif asks and value and self._is_failing(index):
                    yield Wish(index, Wanted(expected=value), _quote(asks))

    def _are_twins(self, index: int, other: int) -> bool:
        ours, theirs = (expression(self.steps[i].value or "None") for i in (index, other))
        if not _constants(ours) or _constants(ours) != _constants(theirs):
            return False
        is_standard = not self.ran[other].functions
        return last_name(ours) == last_name(theirs) or is_standard

    def _unchanged(self) -> Iterator[Wish]:
        said = [p for p in self.report.passages if p.kind != "output" and _MUTATES.search(p.text)]
        for index, record in self.ran.items() if said else ():
            step = self.steps[index]
            calls = [n for n in ast.walk(parse(step.code or step.value)) if isinstance(n, ast.Call)]
            passed = {
                ast.unparse(a) for c in calls for a in (*c.args, *(k.value for k in c.keywords))
            }
            for name, before in record.changed.items() if record.functions else ():
                if name in passed and (value := literal(before)):
                    yield Wish(index, Wanted(expected=value), _quote(said[0]), name, is_after=True)

    def _crashes(self) -> Iterator[Wish]:
        for index in self._observable:
            step, record = self.steps[index], self.ran[index]
            said = self._echoing(index)
            is_wished = any(phrase.mood is Mood.WISH for phrase in said)
            is_meant = step.is_claim or is_wished or (step.is_inline and not said)
            if record.loops or (record.raised and not is_meant and (said or record.frames)):
                yield Wish(index, Wanted())

    def _is_called_right(self, index: int) -> bool:
        """Whether it gives what a comment beside it asks for, and another call is the complaint."""
        is_right = any(p.mood is Mood.WISH and p.step == index for p in self._echoing(index))
        return is_right and len([step for step in self.steps if step.value and not step.code]) > 1

    def _is_failing(self, index: int) -> bool:
        return bool(self.ran[index].raised) or self._is_minded(index)

    def _is_minded(self, index: int) -> bool:
        echoing = self._echoing(index)
        beside = [p for p in self.phrases if p.step == index and p.mood is Mood.WISH]
        if any(phrase.mood is Mood.WISH for phrase in echoing):
            return False
        is_told = any(phrase.mood in (Mood.COMPLAINT, Mood.UNWANTED) for phrase in echoing)
        return is_told or bool(echoing and (beside or self._has_twin_that_works(index)))

    def _has_twin_that_works(self, index: int) -> bool:
        wished = (i for i in self.ran if any(p.mood is Mood.WISH for p in self._echoing(i)))
        return any(self._are_twins(index, other) for other in wished if other != index)

    def _echoing(self, index: int) -> list[Phrase]:
        return self._echoes[index]

    @cached_property
    def _echoes(self) -> dict[int, list[Phrase]]:
        return {
            index: [p for p in self.phrases if p.step in (index, None) and echoes(p, record)]
            for index, record in self.ran.items()
        }


def _has_result(wish: Wish) -> bool:
    return wish.wanted.expected is not None or wish.wanted.raises not in (None, "Exception")


def _constants(node: ast.expr) -> list[str]:
    return sorted(repr(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant))


def _is_mentioned(step: Step, text: str) -> bool:
    """Whether a sentence has the step's first input."""
    constants = (n for n in ast.walk(expression(step.value or "0")) if isinstance(n, ast.Constant))
    first = str(next((node.value for node in constants), ""))
    return bool(step.value and first and re.search(rf"(?<![\w.]){re.escape(first)}(?!\w)", text))


def _quote(passage: Passage) -> str:
    lead = passage.lead.strip().rpartition("\n")[2]
    needs_lead = mood_of(passage.text) is Mood.NEUTRAL and len(lead) < _LONGEST_LEAD
    return f"{lead.rstrip(':')}: {passage.text}" if lead and needs_lead else passage.text
