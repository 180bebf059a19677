"""Work out what a reporter wants of which step. What happened does most of the reading."""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from bot.change.cases import expression
from bot.intake.syntax import expression as maybe_expression
from bot.intake.syntax import last_name, literal, used_names
from bot.reproduce.echoes import View, Wanted, echoes, is_a_part, likeness, wanted
from bot.reproduce.obstacles import obstacle
from bot.reproduce.phrases import Form, Mood, Phrase, approves, mood_of, phrases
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
_AS_THE_OTHER = re.compile(
    rf"(?i)\bthe ({'|'.join(_ORDINALS)})\b[^.]{{0,40}}\b(?:should|must|to)\b(?! not)[^.]{{0,40}}"
    rf"\b(?:same|equal|identical|match)[^.]{{0,30}}\bthe ({'|'.join(_ORDINALS)})\b"
)
_LOOPS = re.compile(
    r"(?i)\b(?:hangs?|hanging|for ?ever|never \w+s|infinite|endless|freez\w+|stuck)\b"
)
_AS_FOR = re.compile(
    r"(?i)\b(?:should|expect\w*|ought|must)\b.{0,60}\b(?:the same|just (?:as|like))\b"
)
_STAYS = re.compile(
    r"(?i)\b(?:should|must|expect\w*)(?: (?!not\b|never\b)\w+){0,4}"
    r" (?:be|stay|remain|back|returned|left) (?:the same|unchanged|as(?: it)?[ -]is)(?! *\w)"
)
_AS_BELOW = re.compile(r"(?i)\b(?:should|expect\w*)\b.*\b(?:as|like)\b[^.,]{0,30}:$")
_WRONG = re.compile(r"(?i)\b(?:wrong|incorrect|bug|unexpected|should(?:n't| not))")
_AMISS = re.compile(
    rf"{_WRONG.pattern}|\b(?:problem|trouble|strange|odd|weird|invalid|broken?|fail|los[est]|missing"
    r"|expecting|(?:does|can)(?:n?['\u2019]t| ?not)\b)"
)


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

    def __init__(self, report: BugReport, records: Mapping[int, StepRecord | None]) -> None:
        """`records` are by step, in the order of the run."""
        self.report, self.steps = report, report.steps
        found = (p for passage in report.passages for p in phrases(passage, report.steps))
        self.phrases = list(itertools.islice(found, MAX_PHRASES))
        self.tells_of_a_loop = any(_LOOPS.search(passage.text) for passage in report.passages)
        self.ran = {
            index: record
            for index, record in records.items()
            if record and not obstacle(self.steps[index], record, self.tells_of_a_loop)
        }
        self.ran = {i: r for i, r in self.ran.items() if self._is_the_reporters(self.steps[i], r)}

    def _is_the_reporters(self, step: Step, record: StepRecord) -> bool:
        """A guess is their call if it does what they complain of."""
        if not step.is_guess:
            return True
        if record.raised:
            return len(record.text) > 10 and self._quotes(record.text)
        is_telling = record.type not in ("bool", "NoneType") and record.shown not in step.value
        minded = (phrase for phrase in self.phrases if phrase.mood is not Mood.WISH)
        return is_telling and any(echoes(phrase, record) for phrase in minded)

    def _quotes(self, text: str) -> bool:
        return any(text in passage.text for passage in self.report.passages)

    @cached_property
    def wishes(self) -> list[Wish]:
        """One for each thing that is looked at. A later comment has the last word."""
        found = [*self._claims(), *self._stated(), *self._regressions(), *self._as_the_other()]
        found.sort(key=lambda w: (not w.is_later, not _has_result(w), self._is_a_met_claim(w)))
        found += [*self._opposites(), *self._twins(), *self._unchanged(), *self._as_given()]
        found += self._crashes()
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
        shown = [i for i in self._observable if self._echoing(i) or self._quoted_in_part(i)]
        shown = [i for i in shown if not self._is_approved(i)] or shown
        said = " ".join(p.text for p in self.report.passages if p.kind != "output")
        shown.sort(key=lambda index: self._is_mentioned(index, said))
        is_bug = _AMISS.search(said)
        return next(iter(minded or (shown[-1:] if is_bug or len(shown) == 1 else [])), None)

    @cached_property
    def _observable(self) -> list[int]:
        """The steps whose result comes from the project, at first or second hand."""
        found, tainted = [], set[str]()
        for index, record in self.ran.items():
            step = self.steps[index]
            tree = parse(f"{step.code}\n({step.value or None}\n)")
            # A piece of a sentence may well fail with an error of the same name.
            is_stray = step.is_inline and record.raised and not self._quotes(record.text)
            is_an_input = step.code and not record.raised
            is_told = self._echoing(index) and not (is_stray or is_an_input)
            is_ours = record.functions or used_names(tree) & tainted or is_told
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
        if found is None and phrase.form is Form.SHOWN:  # `date(2020, 1, 1)`, which has run too
            found = self._as_for(phrase.text, record.type)
        if found is None or not (phrase.passage.is_later or self._is_open(index, doubt)):
            return []
        if found.expected and any(p.passage is phrase.passage for p in self._quoted_in_part(index)):
            return []
        if found.raises:
            index = self._named_source(index, phrase.passage.text)
        wish = Wish(index, found, _quote(phrase.passage), "", False, phrase.passage.is_later, doubt)
        return [wish, *self._kin(wish, phrase.passage.text)]

    def _is_a_met_claim(self, wish: Wish) -> bool:
        return not wish.quote and bool(self.ran[wish.step].holds)

    def _is_open(self, index: int, doubt: str) -> bool:
        """A claim speaks for itself, unless all hold: then they show what happens now."""
        claims = (record for i, record in self.ran.items() if self.steps[i].is_claim)
        return not self.steps[index].is_claim or (not doubt and all(r.holds for r in claims))

    def _named_source(self, index: int, sentence: str) -> int:
        """In `x = f(1)` and `print(x.size)`, it is the first that "`f` should raise" is about."""
        named = set(re.findall(r"(?<=`)\w+|\w+(?=\()", sentence))
        used = used_names(expression(self.steps[index].value or "None"))
        for earlier in (i for i in reversed(self.ran) if i <= index):
            step = self.steps[earlier]
            calls = set(re.findall(r"(\w+)\(", step.code or step.value))
            if calls & named and (earlier == index or (step.code and step.value in used)):
                return earlier
        return index

    def _as_the_other(self) -> Iterator[Wish]:
        """ "The second should give the same as the first"."""
        shown = [i for i in self._observable if not (self.steps[i].code or self.steps[i].is_inline)]
        for passage in self.report.passages:
            said = _AS_THE_OTHER.search(passage.text)
            places = [_ORDINALS[word.lower()] for word in said.groups()] if said else []
            if places and len(shown) > max(1, *places):
                ours, theirs = (shown[place] for place in places)
                is_other = self.steps[ours].value != self.steps[theirs].value
                if is_other and (result := self._as_for(self.steps[theirs].value)):
                    yield Wish(ours, result, _quote(passage), is_later=passage.is_later)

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
            shown_there = [
                p for p in self.phrases if p.step == index and p.passage.kind == "output"
            ]
            has_changed = any(not echoes(old, record) for old in shown_there)
            return (
                has_changed and echoes(phrase, record),  # it has been fixed since
                bool(record.raised) and not step.is_caught,
                not (shown_there and echoes(phrase, record)),  # the reporter saw it work
                self._is_minded(index),
                not self._is_approved(index),
                self._is_mentioned(index, text),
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

    def _as_for(self, other: str, kind: str | None = None) -> Wanted | None:
        node = maybe_expression(other)
        same = (r for i, r in self.ran.items() if node and self.steps[i].value == ast.unparse(node))
        record = next(same, None)
        if record is None or record.loops or kind not in (None, record.type):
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
            is_old = phrase.mood is Mood.OLD or self._is_the_right_one(phrase)
            if is_old or (is_oldest and is_shown and phrase.mood is not Mood.UNWANTED):
                wishes = self._wishes_of(phrase) if phrase.form is not Form.ERROR else []
                yield from (wish for wish in wishes if not wish.wanted.raises)

    def _is_the_right_one(self, phrase: Phrase) -> bool:
        """Of two outputs of one call, this is said to be right and the other is what happens."""
        passage = phrase.passage
        if passage.kind != "output" or not _introduces_what_works(passage.lead):
            return False
        same = (i for i in self.ran if self.steps[i].value == self._call_of(phrase))
        return any(p.passage is not passage for index in same for p in self._echoing(index))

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

    def _as_given(self) -> Iterator[Wish]:
        """ "It should stay the same": the result is to be the input."""
        said = next((p for p in self.report.passages if _STAYS.search(p.text)), None)
        for index in self._observable if len(self._observable) == 1 else ():
            record = self.ran[index]
            match expression(self.steps[index].value or "None"):
                case ast.Call(args=[ast.Constant(given), *_]) if said and not record.raised:
                    if type(given).__name__ == record.type:
                        doubt = "The report does not spell out the result."
                        yield Wish(index, Wanted(expected=repr(given)), _quote(said), doubt=doubt)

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

    def _is_mentioned(self, index: int, text: str) -> bool:
        """Whether a sentence has the step's first input."""
        value = self.steps[index].value
        made = (s.code for s in reversed(self.steps[: index + 1]) if s.code and s.value == value)
        nodes = ast.walk(parse(next(made, f"({value}\n)") if value else ""))
        first = str(next((node.value for node in nodes if isinstance(node, ast.Constant)), ""))
        return bool(first and re.search(rf"(?<![\w.]){re.escape(first)}(?!\w)", text))

    def _is_approved(self, index: int) -> bool:
        beside = (p for p in self.report.passages if p.kind == "comment" and index in p.about)
        is_said = any(approves(passage.text) for passage in beside)
        return is_said or _introduces_what_works(self.steps[index].lead)

    def _quoted_in_part(self, index: int) -> list[Phrase]:
        """Those that mind a piece of the result. A wish beside one is only a piece too."""
        minded = (p for p in self.phrases if p.mood is not Mood.WISH and p.step in (index, None))
        inputs = self.steps[index].value
        found = [p for p in minded if is_a_part(p, self.ran[index]) and p.text not in inputs]
        return [] if self._echoing(index) else found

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


def _introduces_what_works(lead: str) -> bool:
    above = lead.rpartition("\n")[2]
    return not above.endswith((".", "!")) and approves(above)


def _constants(node: ast.expr) -> list[str]:
    return sorted(repr(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant))


def _quote(passage: Passage) -> str:
    lead = passage.lead.strip().rpartition("\n")[2]
    needs_lead = mood_of(passage.text) is Mood.NEUTRAL and len(lead) < _LONGEST_LEAD
    return f"{lead.rstrip(':')}: {passage.text}" if lead and needs_lead else passage.text
