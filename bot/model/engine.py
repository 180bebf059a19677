"""Decoding several samples at once over one evaluated prompt."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bot.errors import PromptTooLongError
from bot.model.grammar import Grammar, Grammars
from bot.model.llama import Context, Input
from bot.model.prefix import PROMPT, Prefix
from bot.model.prompt import Prompt, Prompter, Seam
from bot.model.sampling import Draft
from bot.model.stepping import step
from bot.model.vocabulary import Vocabulary
from bot.model.wire import Complete
from bot.task import Completion, Message

STRIDE = 64  # prompt tokens between two looks at the clock; the fewest for tiled attention
MAX_CHARACTERS_PER_TOKEN = 32
GRAMMAR_CROSSINGS = 64  # only the likeliest are tried against a grammar


@dataclass(frozen=True)
class Openings:
    """The ways in which an answer can start, given the prefill as text rather than as tokens.

    A prefill that ends in `(` rules out neither the token `(` nor `([`, which the model would
    rather have written. So each token that crosses a seam competes with the prompt as it stands.
    """

    prompt: Prompt
    crossings: NDArray[np.intp]  # rows of a seam's number and a token; there can be 50,000
    logprobs: NDArray[np.float32]  # of each crossing, and last of the prompt as it stands
    following: NDArray[np.float32]  # of the token after the prompt as it stands
    grammars: Sequence[Grammar] = ()  # the place that each choice leads to, if there is a grammar

    def crossing(self, index: int) -> tuple[Seam, int]:
        number, token = self.crossings[index]
        return self.prompt.seams[number], int(token)


class Engine:
    def __init__(self, vocabulary: Vocabulary, context: Context, grammars: Grammars) -> None:
        self._grammars = grammars
        self._vocabulary = vocabulary
        self._prompter = Prompter(vocabulary)
        self._context = context
        self._prefix = Prefix(context)
        self._expected: Complete | None = None
        self._early: dict[Complete, Completion] = {}  # the answer to the last one expected

    def expect(self, request: Complete) -> None:
        """Answer this one in the batch of the next `complete`, and keep that until it is asked."""
        self._expected = replace(request, seconds=None)

    def complete(self, request: Complete) -> Completion:
        if early := self._early.pop(replace(request, seconds=None), None):
            return early
        expected, self._expected = self._expected, None
        if expected and self._fit_together(request, expected):
            return self._complete_with(request, expected)
        drafts = self._drafts(request)
        read = sum(part.prompt_tokens for part in self._write(request, drafts, request.n))
        return Completion(tuple(draft.sample() for draft in drafts), read)

    def stream(self, request: Complete, width: int) -> Iterator[Completion]:
        """Write `width` samples at a time, and yield them as they end."""
        drafts = (Draft(request, index, self._vocabulary) for index in range(request.n))
        return self._write(request, drafts, width)

    def _drafts(self, request: Complete) -> list[Draft]:
        return [Draft(request, index, self._vocabulary) for index in range(request.n)]

    def _write(
        self, request: Complete, drafts: Iterable[Draft], width: int
    ) -> Iterator[Completion]:
        deadline = _deadline(request)
        self._empty_samples()
        openings, read = self._read(request, deadline)
        yield Completion((), read)
        if openings:
            width = min(width, self._width(openings.prompt, request))
            yield from self._decode(iter(drafts), openings, width, deadline)

    def _fit_together(self, *requests: Complete) -> bool:
        try:
            cells = sum(_cells(self._prompt(request), request) for request in requests)
        except PromptTooLongError:
            return False
        return cells <= self._context.size and sum(r.n for r in requests) <= self._context.width

    def _complete_with(self, request: Complete, expected: Complete) -> Completion:
        """A step takes little longer for a few more samples. The answer counts both prompts."""
        deadline, read = _deadline(request), 0
        self._empty_samples()
        own, others = self._drafts(request), self._drafts(expected)
        free = list(_sequences(len(own) + len(others)))  # the first is `_openings`' until the end
        running: dict[int, Draft] = {}
        for asked, drafts in ((expected, others), (request, own)):
            openings, count = self._read(asked, deadline)
            read += count
            if not openings:
                break
            for draft in drafts:
                running[sequence := free.pop()] = draft
                self._open(draft, openings, sequence)
        while time.monotonic() < deadline and (active := _unfinished(running)):
            step(self._context, active)
        if all(draft.over for draft in others):
            self._early = {expected: Completion(tuple(draft.sample() for draft in others), 0)}
        return Completion(tuple(draft.sample() for draft in own), read)

    def _empty_samples(self) -> None:
        """A stream may have been left midway."""
        for sequence in _sequences(self._context.width):
            self._context.truncate(sequence, 0)

    def _read(self, request: Complete, deadline: float) -> tuple[Openings | None, int]:
        """Evaluate the prompt, unless the time ends. Also returns how many tokens were new."""
        prompt = self._prompt(request)
        grammar = None if request.grammar is None else self._grammars.parse(request.grammar)
        prefix, plain = self._prefix, prompt.tokens[: _plain(prompt)]
        shared = _shared(prefix.tokens, plain)
        prefix.rewind(shared)
        reused = len(prefix.tokens)
        for end in self._marks(request.messages, plain, shared):
            while len(prefix.tokens) < end and time.monotonic() < deadline:
                prefix.read(plain[len(prefix.tokens) : end][:STRIDE], predicted=0)
            if len(prefix.tokens) == end:
                prefix.mark()
        openings = self._openings(prompt) if time.monotonic() < deadline else None
        if openings and grammar:
            openings = self._within(grammar, openings)
        return openings, len(prefix.tokens) - reused

    def _prompt(self, request: Complete) -> Prompt:
        size = self._context.size
        characters = len(request.prefill) + sum(len(m.content) for m in request.messages)
        if characters > size * MAX_CHARACTERS_PER_TOKEN:  # not worth tokenising
            length = f"{characters} characters"
        else:
            prompt = self._prompter.build(request.messages, request.prefill)
            if self._width(prompt, request) > 0:
                return prompt
            length = f"{len(prompt.tokens)} tokens"
        raise PromptTooLongError(
            f"The prompt ({length}) and its answer ({request.max_tokens} tokens) do not fit the "
            f"model's context of {size} tokens. Shorten the request."
        )

    def _width(self, prompt: Prompt, request: Complete) -> int:
        """How many samples the cache has room for at a time."""
        room = self._context.size - len(prompt.tokens)
        return min(room // _cells_of_a_sample(prompt, request), self._context.width)

    def _marks(self, messages: Sequence[Message], plain: list[int], shared: int) -> list[int]:
        """Where later prompts are likely to part from this one, if that must be known now.

        That is where this one parts from the one before, at its end, and at its last paragraph:
        the agents put their own instruction there, after the specification that they share.
        """
        if not self._context.recurrent:  # a last, short stride goes with the rest of the prompt
            return [len(plain) - (len(plain) - shared) % STRIDE]
        *earlier, last = messages
        other = replace(last, content=last.content.rpartition("\n\n")[0] + "\n\n?")
        paragraph = _shared(self._prompter.build([*earlier, other], "").tokens, plain)
        return sorted({shared, paragraph, len(plain)})

    def _openings(self, prompt: Prompt) -> Openings:
        """Evaluate the rest of the prompt, and weigh every way to go on from it."""
        start, unread = _plain(prompt), prompt.tokens[len(self._prefix.tokens) :]
        rows = self._prefix.read(unread, predicted=len(prompt.tokens) - start)

        def weigh(stem: list[int]) -> tuple[float, NDArray[np.float32]]:
            shared = _shared(stem, prompt.tokens)
            path = rows[: shared - start]
            if shared < len(stem):
                spare = PROMPT + 1
                held = self._prefix.branch(spare, shared)
                path += self._context.read(
                    [Input(t, i, spare, i >= shared) for i, t in enumerate(stem[held:], held)]
                )
                self._context.truncate(spare, 0)
            steps = zip(path, stem[start + 1 :], strict=False)
            return sum(float(row[token]) for row, token in steps), path[-1]

        weights, crossings = [], [np.empty((0, 2), np.intp)]
        for number, seam in enumerate(prompt.seams):
            weight, following = weigh(seam.stem)
            tokens = np.array(seam.tokens, np.intp)
            weights.append(weight + following[tokens])
            crossings.append(np.column_stack([np.full_like(tokens, number), tokens]))
        weight, following = weigh(prompt.tokens)
        logprobs = np.concatenate([*weights, [weight]], dtype=np.float32)
        logprobs -= np.logaddexp.reduce(logprobs)
        return Openings(prompt, np.concatenate(crossings), logprobs, following)

    def _within(self, grammar: Grammar, openings: Openings) -> Openings:
        """Keep the openings whose text past the prefill can start the grammar."""
        kept, places = [], []
        for index in np.argsort(-openings.logprobs[:-1], kind="stable")[:GRAMMAR_CROSSINGS]:
            seam, token = openings.crossing(index)
            if place := grammar.after(self._vocabulary.pieces[token][seam.overlap :]):
                kept.append(index)
                places.append(place)
        logprobs = openings.logprobs[[*kept, -1]]
        if kept:  # the prompt as it stands competes only with what the grammar lets follow it
            logprobs[-1] += np.logaddexp.reduce(grammar.restrict(openings.following))
        crossings = openings.crossings[kept]
        return replace(
            openings, crossings=crossings, logprobs=logprobs, grammars=[*places, grammar]
        )

    def _decode(
        self, waiting: Iterator[Draft], openings: Openings, width: int, deadline: float
    ) -> Iterator[Completion]:
        free = list(reversed(_sequences(width)))
        running: dict[int, Draft] = {}
        while time.monotonic() < deadline:
            for draft in itertools.islice(waiting, len(free)):
                sequence = free.pop()
                self._open(draft, openings, sequence)
                running[sequence] = draft
            if not running:
                return
            step(self._context, _unfinished(running))
            if ended := [sequence for sequence, draft in running.items() if draft.over]:
                for sequence in ended:
                    self._context.truncate(sequence, 0)
                free += ended
                samples = tuple(running.pop(sequence).sample() for sequence in ended)
                yield Completion(samples, 0, sum(len(draft.tokens) for draft in running.values()))
        yield Completion(tuple(draft.sample() for draft in running.values()), 0)

    def _open(self, draft: Draft, openings: Openings, sequence: int) -> None:
        draft.prompt = openings.prompt.tokens
        choice = draft.opening = draft.choose(openings.logprobs)
        if openings.grammars:
            draft.grammar = openings.grammars[choice].copy()
        if choice == len(openings.crossings):
            draft.position = self._prefix.branch(sequence, len(self._prefix.tokens))
            draft.extend(openings.following)
        else:
            seam, token = openings.crossing(choice)
            draft.position = self._prefix.branch(sequence, _shared(seam.stem, self._prefix.tokens))
            draft.unread = seam.stem[draft.position :]
            draft.add(token, float(openings.logprobs[choice]), seam.overlap)


def _deadline(request: Complete) -> float:
    return time.monotonic() + (math.inf if request.seconds is None else request.seconds)


def _unfinished(running: Mapping[int, Draft]) -> dict[int, Draft]:
    return {sequence: draft for sequence, draft in running.items() if not draft.over}


def _cells_of_a_sample(prompt: Prompt, request: Complete) -> int:
    """The most that one takes of the cache, beside the prompt."""
    plain = _plain(prompt)
    return request.max_tokens + max((len(seam.stem) - plain for seam in prompt.seams), default=0)


def _cells(prompt: Prompt, request: Complete) -> int:
    return len(prompt.tokens) + request.n * _cells_of_a_sample(prompt, request)


def _sequences(width: int) -> range:
    """Those of the samples."""
    return range(PROMPT + 1, PROMPT + 1 + width)


def _plain(prompt: Prompt) -> int:
    """How many tokens need no prediction: all before the last one that every seam shares."""
    stems = [prompt.tokens, *(seam.stem for seam in prompt.seams)]
    return max(0, min(_shared(stem, prompt.tokens) for stem in stems) - 1)


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    """The length of the longest common prefix."""
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
