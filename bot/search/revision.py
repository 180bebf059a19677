"""Change an existing body as little as possible."""

import difflib
import itertools
from collections.abc import Iterator
from dataclasses import replace

from bot.agents import designer, editor, programmer
from bot.agents.clean_answer import compiles
from bot.agents.conversation import Conversation
from bot.judge.goals import Fault
from bot.judge.ranking import Standing
from bot.search.pool import Pool
from bot.task import Candidate

BATCH = 4
ROUNDS = 16
RETYPE_LINES = 12  # a longer body is only ever edited


def revise(talk: Conversation, pool: Pool, fault: Fault) -> None:
    old = fault.trial

    def fixes() -> list[Standing]:
        return [s for s in pool.viable if s.trial.passed > old.passed or old.failures]

    batches = itertools.islice(attempts(talk, fault), ROUNDS)
    for batch in batches:
        pool.add(batch)
        if fixes() or not talk.budget.left:
            break
    if not fixes():
        return
    pool.add_cases(designer.design(talk, 2))
    # A fix that changes other results may have overreached; one more round can show a better one.
    if any(fix.changed for fix in fixes()[:1]):
        pool.add(next(batches, ()))
    for fix in fixes()[:2]:
        pool.respell(fix.candidate, _shrunk(talk, pool, old.candidate, fix))


def attempts(talk: Conversation, fault: Fault) -> Iterator[list[Candidate]]:
    old, failures, suspects = fault.trial.candidate, fault.failures, fault.lines
    short = old.body.count("\n") < RETYPE_LINES
    yield editor.move_boundaries(old, suspects)
    if short:
        yield programmer.repair(talk, old, failures, 1)
        yield programmer.repair(talk, old, failures, BATCH)
    blamed = [line for line in editor.blame(talk, old, failures, BATCH) if line in suspects]
    for turn, line in enumerate(itertools.cycle(dict.fromkeys([*blamed, *suspects]))):
        yield editor.rewrite_line(talk, old, failures, line, BATCH)
        if turn % 4 == 0:
            yield editor.add_guard(talk, old, failures, BATCH)
        if short:
            # Shown its own faulty code, a small model tends to copy it; so also write afresh.
            yield programmer.sample(talk, BATCH)
            yield programmer.repair(talk, old, failures, BATCH)


def _shrunk(talk: Conversation, pool: Pool, before: Candidate, best: Standing) -> Candidate:
    """Undo each part of a fix that makes no difference to any check or known input."""

    def is_as_good(candidate: Candidate) -> bool:
        (other,) = pool.executor.rank([candidate], pool.cases)
        return (other.trial.merit, other.changed) == (best.trial.merit, best.changed)

    fix = best.candidate
    old, new = before.body.split("\n"), fix.body.split("\n")
    hunks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for tag, i, j, k, m in reversed(hunks):
        lines = [*new[:k], *old[i:j], *new[m:]]
        smaller = replace(fix, body="\n".join(lines))
        worth_trying = tag != "equal" and len(hunks) > 1 and talk.budget.left
        if worth_trying and compiles(talk.brief, smaller.body) and is_as_good(smaller):
            new = lines
    return replace(fix, body="\n".join(new))
