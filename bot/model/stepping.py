"""One step of decoding for a batch of samples, with as few rows through the model as it can.

Neither saving changes an answer: samples that are the same so far share a row, and spare rows
check a guess at the next tokens, which is kept only as far as the sample draws the same ones.
A recurrent model gets no guesses, as it could not take a wrong one back.
"""

from collections.abc import Mapping, Sequence

from bot.model.llama import Context, Input
from bot.model.sampling import Draft

TILE = 4  # the kernels multiply four rows at once: three cost more, and one costs half as much
MATCH_PER_ROW = 2  # the more rows a guess adds to a step, the longer the match that it needs


def step(context: Context, running: Mapping[int, Draft]) -> None:
    """Add at least one token to each draft. `running` gives each its sequence in the cache."""
    twins: dict[tuple[int, ...], list[int]] = {}
    # In order: llama.cpp takes a purely recurrent model's sequences together only if they are.
    for sequence, draft in sorted(running.items()):
        twins.setdefault((id(draft.prompt), draft.opening, *draft.tokens), []).append(sequence)
    groups = list(twins.values())
    leaders = [running[group[0]] for group in groups]
    guesses = [[] for _ in leaders] if context.recurrent else _guesses(leaders)

    inputs = []
    for group, leader, guessed in zip(groups, leaders, guesses, strict=True):
        last = leader.position + len(leader.unread) - 1
        for position, token in enumerate([*leader.unread, *guessed], leader.position):
            inputs.append(Input(token, position, group[0], position >= last))
    rows = iter(context.read(inputs))

    for group, guessed in zip(groups, guesses, strict=True):
        odds = [next(rows) for _ in range(len(guessed) + 1)]
        for sequence in reversed(group):  # the leader last, as it drops its wrong guesses
            draft = running[sequence]
            start = draft.position
            for logprobs, expected in zip(odds, [*guessed, None], strict=True):
                draft.position, draft.unread = draft.position + len(draft.unread), []
                draft.extend(logprobs)
                if draft.over or draft.unread != [expected]:
                    break
            if sequence != group[0]:
                context.share(group[0], sequence, draft.position, start)
            elif guessed:
                context.truncate(sequence, draft.position)


def _guesses(leaders: Sequence[Draft]) -> list[list[int]]:
    """Tokens for the rows that would fill up the last tile, dealt out in turn."""
    spare = -sum(len(draft.unread) for draft in leaders) % TILE
    found = [
        guess([*draft.prompt, *draft.tokens], MATCH_PER_ROW * spare)[: min(spare, draft.room - 1)]
        for draft in leaders
    ]
    places = sorted((depth, i) for i, tokens in enumerate(found) for depth in range(len(tokens)))
    if spare == 1 and not places and leaders[0].room > 1:  # even a wrong guess saves time
        return [leaders[0].tokens[-1:], *([] for _ in leaders[1:])]
    if len(places) < spare:  # a tile that stays partly empty costs more than it did
        return [[] for _ in leaders]
    return [tokens[: sum(i == j for _, j in places[:spare])] for i, tokens in enumerate(found)]


def guess(tokens: list[int], match: int) -> list[int]:
    """What followed when the last `match` tokens came up before, most recently."""
    if match:
        tail = tokens[-match:]
        for end in range(len(tokens) - 1, match - 1, -1):
            if tokens[end - 1] == tail[-1] and tokens[end - match : end] == tail:
                return tokens[end:]
    return []
