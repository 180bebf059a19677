"""Change an existing body as little as possible."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.agents import designer, editor, programmer, rule_edits
from bot.agents.clean_answer import compiles
from bot.agents.conversation import Conversation
from bot.change.comments import with_comments_of
from bot.judge.goals import Fault
from bot.judge.ranking import Standing
from bot.search.executor import Executor
from bot.search.pool import Pool
from bot.task import Candidate, Example

BATCH = 4
ROUNDS = 16
LINES_PER_WINDOW = 3  # that are tried before the next window has its turn
_MAX_RESTORED = 8


def revise(talk: Conversation, pool: Pool, fault: Fault) -> None:
    old = fault.trial

    def fixes() -> list[Standing]:
        return [s for s in pool.viable if s.trial.passed > old.passed or old.failures]

    batches = itertools.islice(attempts(talk, fault), ROUNDS + len(fault.lines) // 2)
    for batch in batches:
        pool.add(batch)
        if fixes() or not talk.budget.left:
            break
    if not fixes():
        pool.add([old.candidate])  # so that the report can say what fails
        return
    pool.add_cases(designer.seeds(talk))
    # A fix that changes other results may have overreached; one more round can show a better one.
    if any(fix.changed for fix in fixes()[:1]):
        pool.add(next(batches, ()))
    for fix in fixes()[:2]:
        pool.respell(fix.candidate, shrunk(talk, pool.executor, pool.cases, fix))


def attempts(talk: Conversation, fault: Fault) -> Iterator[list[Candidate]]:
    """Batches of fixes, without end: by rule first, then with the model."""
    old, failures, task = fault.trial.candidate, fault.failures, talk.task
    short = old.body.count("\n") < talk.brief.limits.retype and not task.is_statement
    yield [c for c in rule_edits.edits(task, old, fault.lines) if compiles(talk.brief, c.body)]
    if short:
        yield programmer.repair(talk, old, failures, 1)
        yield programmer.repair(talk, old, failures, BATCH)
    for turn, (window, line) in enumerate(_places(talk, fault)):
        yield editor.rewrite_line(talk, window, line, BATCH)
        if turn % 4 == 0 and not task.is_statement:
            yield editor.add_guard(talk, window, BATCH)
        if short:
            # Shown its own faulty code, a small model tends to copy it; so also write afresh.
            yield programmer.sample(talk, BATCH)
            yield programmer.repair(talk, old, failures, BATCH)
        else:
            yield editor.rewrite_from(talk, window, line, BATCH)


def _places(talk: Conversation, fault: Fault) -> Iterator[tuple[editor.Window, int]]:
    """A few lines of the likeliest window, then of the next, and so on round and round."""
    size, left = talk.brief.limits.window, list(fault.lines)
    queues = []
    while left:
        window = editor.Window.around(fault.trial.candidate, fault.failures, left[0], size)
        blamed = [line for line in editor.blame(talk, window, BATCH) if line in left]
        inside = dict.fromkeys([*blamed, *(line for line in left if line in window.span)])
        left = [line for line in left if line not in inside]
        queues.append(zip(itertools.repeat(window), itertools.cycle(inside)))
        yield from itertools.islice(queues[-1], min(LINES_PER_WINDOW, len(inside)))
    for queue in itertools.cycle(queues):
        yield next(queue)


def shrunk(
    talk: Conversation, executor: Executor, cases: Sequence[Example], best: Standing
) -> Candidate:
    """Undo each part of a fix that no check needs, such as the loss of a guard."""
    fix = best.candidate

    def is_as_good(lines: list[str]) -> bool:
        body = "\n".join(lines)
        if body == talk.brief.previous or not (talk.budget.left and compiles(talk.brief, body)):
            return False
        (other,) = executor.rank([replace(fix, body=body)], cases)
        changes_less = {m.case for m in other.changed} <= {m.case for m in best.changed}
        return other.trial.merit >= best.trial.merit and changes_less

    old, new = talk.brief.previous.split("\n"), fix.body.split("\n")
    hunks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for tag, i, j, k, m in reversed(hunks):
        # All of the old lines, or else as many of the first ones as the new lines left out.
        options = [old[i:j], *(old[i:end] + new[k:m] for end in range(j - (m - k), i, -1))]
        trials = ([*new[:k], *option, *new[m:]] for option in options[:_MAX_RESTORED])
        new = new if tag == "equal" else next(filter(is_as_good, trials), new)
    body = "\n".join(new)
    return (
        fix if body == fix.body else replace(fix, body=with_comments_of(talk.brief.previous, body))
    )
