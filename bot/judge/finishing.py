"""Put a body into the form that would be committed."""

from dataclasses import replace

from bot.change.body import body_of, shape
from bot.change.edit import locate
from bot.change.names import free_names
from bot.judge.workbench import Workbench
from bot.runs.style import PARENTHESES, SIMPLER, Style
from bot.source import Source, SourceError
from bot.task import Candidate, Goal, Method


def polish(bench: Workbench, candidate: Candidate) -> Candidate:
    """Simplify a body, and give it the project's formatting and safe lint fixes."""
    # A reviewer has asked for the form of a rewrite, and a draft is a person's own code.
    rules = PARENTHESES if bench.task.goal is Goal.REWRITE else SIMPLER
    is_ours = candidate.method not in (Method.DRAFT, Method.PREVIOUS)
    simpler = _tidied(bench, candidate, rules) if is_ours else None
    return simpler or _tidied(bench, candidate, "") or candidate


def _tidied(bench: Workbench, candidate: Candidate, rules: str) -> Candidate | None:
    """What the tools do to the rest of the file is dropped."""
    task, tree = bench.task, bench.tree
    style = Style(tree, task.path)

    def tidied(body: Candidate) -> str:
        rough = tree.source(task.path, tree.version({task: body}))
        text = style.simplify(task.path, rough.text, rules) if rules else rough.text
        tidy = Source(task.path, rough.encode(style.format(task.path, style.fix(task.path, text))))
        return _own_part(body.body, *(body_of(s, locate(s, task)) for s in (rough, tidy)))

    try:
        # Where a person's lines are not in that style, tidying would rewrite them too.
        if (old := bench.rules.previous) and tidied(old) != old.body:
            return None
        polished = replace(candidate, body=tidied(candidate))
        tree.version({task: polished})
        if free_names(polished.body) != free_names(candidate.body):
            return None
    except (SourceError, SyntaxError, UnicodeError):
        return None
    is_same = not rules or shape(polished) == shape(candidate) or bench.check(polished).viable
    return polished if is_same else None


def _own_part(body: str, rough: str, tidy: str) -> str:
    """A tidied body without the stub's comments around it, which filling puts back as typed."""
    above, _, below = rough.rpartition(body)
    lines = tidy.split("\n")
    written = [index for index, line in enumerate(lines) if line.strip()]
    first, last = (sum(bool(line.strip()) for line in part.split("\n")) for part in (above, below))
    if not written[first:]:
        return body
    return "\n".join(lines[written[first] : written[-last - 1] + 1]) if body in rough else tidy
