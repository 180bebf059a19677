"""Change an existing body as little as possible."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.agents import designer, editor, programmer
from bot.agents.conversation import Conversation
from bot.agents.mend import compiles
from bot.executor.drift import changed_results
from bot.executor.executor import Executor
from bot.executor.inputs import derive
from bot.executor.suspects import suspect_lines
from bot.strategies.pool import Pool
from bot.task import Candidate, Mismatch

BATCH = 4
ROUNDS = 16
RETYPE_LINES = 12  # a longer body is only ever edited


def revise(talk: Conversation, pool: Pool) -> None:
    executor = pool.executor
    old = executor.check(executor.before)
    failures = old.failures or old.excused
    if not failures:
        pool.add([executor.before])
        return

    def fixes() -> list[Candidate]:
        return [s.candidate for s in pool.viable if s.trial.passed > old.passed or old.failures]

    attempts = itertools.islice(_attempts(talk, executor, failures), ROUNDS)
    for batch in attempts:
        pool.add(batch)
        if fixes() or not talk.budget.left:
            break
    if not fixes():
        return
    pool.add_cases(designer.design(talk, 2))
    # A fix that changes other results may have overreached; one more round can show a better one.
    if changed_results(executor, fixes()[0], pool.cases):
        pool.add(next(attempts, ()))
    for fix in fixes()[:2]:
        pool.respell(fix, _shrunk(talk, pool, fix))


def _attempts(
    talk: Conversation, executor: Executor, failures: Sequence[Mismatch]
) -> Iterator[list[Candidate]]:
    old = executor.before
    short = old.body.count("\n") < RETYPE_LINES
    suspects = suspect_lines(executor)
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


def _shrunk(talk: Conversation, pool: Pool, fix: Candidate) -> Candidate:
    """Undo each part of a fix that makes no difference to any check or known input."""
    executor = pool.executor
    known = [*executor.checks.examples, *pool.cases]
    inputs = [*pool.cases, *derive(executor.task, known, fix.body)]

    def behaviour(candidate: Candidate) -> object:
        trial = executor.check(candidate)
        return trial.viable and (
            trial.passed,
            [r.print for r in executor.answers(candidate, inputs)],
        )

    old, new = executor.before.body.split("\n"), fix.body.split("\n")
    hunks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    wanted = behaviour(fix)
    for tag, i, j, k, m in reversed(hunks):
        lines = [*new[:k], *old[i:j], *new[m:]]
        smaller = replace(fix, body="\n".join(lines))
        worth_trying = tag != "equal" and len(hunks) > 1 and talk.budget.left
        if worth_trying and compiles(talk.brief, smaller.body) and behaviour(smaller) == wanted:
            new = lines
    return replace(fix, body="\n".join(new))
