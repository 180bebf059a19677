"""From messages and a prefill to tokens."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bot.errors import EngineError
from bot.model.vocabulary import Vocabulary
from bot.task import Message

# A noncharacter. It splits a control token's text in a message while the template is rendered.
_WEDGE = "\ufdd0"
_ANSWER = "\ufdd1"  # another, which stands for the assistant's text
_OPEN_THOUGHT = re.compile(r"<think>\s*\Z")
# Marks Phi-3's vocabulary, whose control tokens take in the white space after them, but for these.
_PHI_3 = "<|placeholder1|>"
_PHI_3_PLAIN = ("<unk>", "<s>", "<|endoftext|>")
_REACH = 32  # how many characters at the prefill's end one token may take in
_TRIES = 64
_TODAY = datetime(2026, 1, 1)  # for a template that asks: the real date would change every answer


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for training, and changes nothing."""

    tags = {"generation"}  # noqa: RUF012 (as jinja declares it)

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


@dataclass(frozen=True)
class Seam:
    """A place near the prefill's end where a token could start and run on into the answer."""

    stem: list[int]  # the prompt up to that place
    overlap: int  # the bytes of the prefill that are left
    tokens: list[int]  # those that start with these bytes


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    seams: tuple[Seam, ...]


class Prompter:
    """Applies the file's chat template. Only the template itself can write control tokens."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        if not vocabulary.template:
            raise EngineError("The model file has no chat template. Use an instruct model.")
        self._vocabulary = vocabulary
        names = sorted(filter(None, vocabulary.control), key=len, reverse=True)
        control = _any_of(names)
        self._control = re.compile(f"({control})")
        self._control_start = re.compile(f"(?={control}).", re.DOTALL)
        stripping = [n for n in names if n not in _PHI_3_PLAIN] if _PHI_3 in names else []
        self._stray = re.compile(rf"({_any_of(stripping)})\s+", re.ASCII)
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols", _Generation],
        )
        try:
            self._template = environment.from_string(vocabulary.template)
        except TemplateError as error:
            _refuse(error)

    def build(self, messages: Sequence[Message], prefill: str) -> Prompt:
        vocabulary = self._vocabulary
        *spans, last = self._control.split(self._stray.sub(r"\1", self._frame(messages)))
        head: list[int] = []
        for text, control in zip(spans[::2], spans[1::2], strict=True):
            head += [*vocabulary.tokenise(text.replace(_WEDGE, "")), vocabulary.control[control]]
        if tuple(head[: len(vocabulary.opening)]) != vocabulary.opening:
            head = [*vocabulary.opening, *head]
        text = last.replace(_WEDGE, "") + prefill
        if not head and not text:
            _refuse("it gave an empty prompt")
        seams = tuple(self._seams(head, text, min(len(prefill), _REACH)))
        return Prompt(head + vocabulary.tokenise(text), seams)

    def _frame(self, messages: Sequence[Message]) -> str:
        """All that comes before the answer itself: past any reasoning, and in its channel."""
        text = self._render(messages, is_open=True)
        with suppress(EngineError):  # a template need not be able to write a finished answer
            answered = self._render([*messages, Message("assistant", _ANSWER)], is_open=False)
            lead, found, _ = answered[len(text) :].partition(_ANSWER)
            if answered.startswith(text) and found and lead.strip():
                text += lead
        return text + "\n</think>\n\n" if _OPEN_THOUGHT.search(text) else text

    def _render(self, messages: Sequence[Message], *, is_open: bool) -> str:
        turns = [
            {"role": m.role, "content": self._control_start.sub(rf"\g<0>{_WEDGE}", m.content)}
            for m in messages
        ]
        try:
            return self._template.render(
                messages=turns,
                add_generation_prompt=is_open,
                enable_thinking=False,
                bos_token=self._vocabulary.bos_text,
                eos_token=self._vocabulary.eos_text,
                raise_exception=_refuse,
                strftime_now=_TODAY.strftime,
            )
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            _refuse(error)

    def _seams(self, head: list[int], text: str, reach: int) -> Iterator[Seam]:
        vocabulary = self._vocabulary
        for cut in range(len(text) - reach, len(text)):
            rest = text[cut:].encode(errors="replace")
            tokens = vocabulary.extending(rest)
            if stem := self._stem(head, text[:cut], tokens[:_TRIES]):
                yield Seam(stem, len(rest), tokens)
        # White space can also be split in another way when a word follows it.
        *stem, word = vocabulary.tokenise(text + "a")
        if reach and stem and vocabulary.pieces[word] == b"a" and stem != vocabulary.tokenise(text):
            yield Seam(head + stem[:-1], len(vocabulary.pieces[stem[-1]]), stem[-1:])

    def _stem(self, head: list[int], before: str, tokens: list[int]) -> list[int]:
        """The tokens of `before` when one of `tokens` follows; none if it never splits there.

        The model has seen only the splits that the tokenizer makes: others are not worth a look.
        """
        vocabulary = self._vocabulary
        for token in tokens:
            piece = vocabulary.pieces[token].decode(errors="replace")
            if vocabulary.tokenise(before[-4 * _REACH :] + piece)[-1:] == [token]:
                *stem, last = vocabulary.tokenise(before + piece)
                if last == token:
                    return head + stem
        return []


def _any_of(texts: Sequence[str]) -> str:
    return "|".join(map(re.escape, texts)) or "(?!)"


def _refuse(reason: object) -> NoReturn:
    raise EngineError(f"The model's chat template failed: {reason}. Use another model.") from None
