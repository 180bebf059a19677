"""A fix of a bug report in several places, which stand or fall together."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.agents import editor, patcher, patterns
from bot.agents.conversation import Brief
from bot.agents.patcher import Edit
from bot.change.body import body_of, syntax_of
from bot.change.edit import locate
from bot.change.names import module_names, top_imports
from bot.change.parameters import widening
from bot.context.relevance import Context
from bot.intake.definition import definition_of
from bot.judge.hardcoding import cheats
from bot.judge.trials import run_checks
from bot.judge.verdict import Judged, judge_together
from bot.runs.bodies import run_seconds
from bot.search.site_trial import SiteTrial
from bot.source import Source, SourceError
from bot.task import Candidate, Caution, Concern, Method, Proposal, Task

Fix = Mapping[SiteTrial, Candidate]

_SIGNATURE = Caution(
    Concern.CHANGED, "The fix adds an optional parameter here, or makes a default `None`."
)


def fix_of(answer: Sequence[Edit], sites: Mapping[Task, SiteTrial]) -> Fix:
    """Empty if any of the edited sites is no longer fit to run."""
    fix = {}
    for task in dict.fromkeys(edit.task for edit in answer):
        site = sites[task]
        try:
            site, body = _taken_apart(site, patcher.edited(task, site.scene.body, answer))
        except SourceError:
            return {}
        if not (candidate := editor.cleaned(_brief(site), body)):
            return {}
        if candidate.body != site.scene.body or site.scene.task.scaffold:
            fix[site] = candidate
    return fix


def needed(answer: Sequence[Edit], sites: Mapping[Task, SiteTrial]) -> list[Fix]:
    """If the answer meets the report: without the edits that this does not take, then whole."""
    kept = list(answer)
    if not meets_the_report(whole := fix_of(answer, sites)):
        return []
    for edit in reversed(answer):
        rest = [other for other in kept if other != edit]
        kept = rest if meets_the_report(fix_of(rest, sites)) else kept
    return [fix_of(kept, sites)] * (len(kept) < len(answer)) + [whole]


def meets_the_report(fix: Fix) -> bool:
    """Nothing runs that reading it speaks against."""
    if not fix or not next(iter(fix)).budget.left:
        return False
    if any(site.bench.objection(candidate) for site, candidate in fix.items()):
        return False
    first = next(iter(fix))
    task = first.among(list(fix))
    examples = [example for example in task.examples if example.source != "docstring"]
    patch = {site.work.task: candidate for site, candidate in fix.items()}
    seconds = run_seconds(first.budget)
    return run_checks(first.work.suite, patch, task, examples, (), (), seconds).viable


def is_honest(fix: Fix) -> bool:
    """A handler that drops an error is let through only if the report is met without its help."""

    def cheating(tried: Fix) -> list[SiteTrial]:
        return [s for s, new in tried.items() if cheats(Candidate(s.scene.body), new, s.failing)]

    unaided = {site: _reraising(site.scene.body, fix[site]) for site in cheating(fix)}
    return not unaided or (not cheating(unaided) and meets_the_report({**fix, **unaided}))


def judged(fix: Fix, doubt: str = "") -> Judged:
    tasks = {site: site.among(list(fix), doubt) for site in fix}
    patch = {tasks[site]: replace(new, method=Method.EDIT) for site, new in fix.items()}
    proposals = [
        (site.bench_with(task, patch), Proposal((patch[task],))) for site, task in tasks.items()
    ]
    found = judge_together(proposals, next(iter(patch)))
    outcomes = [
        replace(outcome, cautions=(*outcome.cautions, *[_SIGNATURE] * bool(outcome.task.scaffold)))
        for outcome in found.outcomes
    ]
    return replace(found, outcomes=outcomes)


def with_twins(site: SiteTrial, candidate: Candidate, alone: Judged) -> Judged:
    """The fix of a crash in the site's twins too, unless it is disputed or that costs a verdict."""
    scene, (outcome,) = site.scene, alone.outcomes
    edits = (
        (twin, patterns.carried_over(scene.body, candidate, twin.body)) for twin in scene.twins
    )
    carried = {site.at(twin.task, twin): edit for twin, edit in edits if edit}
    if not carried or outcome.evidence.disagreement:
        return alone
    together = judged({site: candidate, **carried}, outcome.task.doubt)
    if together.outcomes[0].verdict is not outcome.verdict:
        return alone
    said = f"It has the code that crashed in `{scene.name}`, so it gets the same fix."
    first, *others = together.outcomes
    for place, other in enumerate(others):
        own = (caution for caution in other.cautions if caution.kind is not Concern.DOUBT)
        cautions = (Caution(Concern.CHANGED, said), *own)
        others[place] = replace(other, cautions=cautions, question=None, replies=())
    return replace(together, outcomes=[first, *others])


def _reraising(old: str, new: Candidate) -> Candidate:
    """With `raise` in each handler that the old body lacks."""
    tree, known = syntax_of(new.body), set(map(ast.dump, ast.walk(syntax_of(old))))
    for node in ast.walk(tree):
        if isinstance(node, ast.ExceptHandler) and ast.dump(node) not in known:
            node.body = [ast.Raise()]
    return replace(new, body=ast.unparse(tree))


def _taken_apart(site: SiteTrial, code: str) -> tuple[SiteTrial, str]:
    """Edited code as a body, and its site with a scaffold for any other parameters."""
    task, tree = site.scene.task, site.work.suite.tree
    if task.is_statement:
        return site, code
    written = Source(task.path, code.encode(errors="replace"))
    if [f.name for f in written.functions] != [task.short_name] or written.tree.body[1:]:
        raise SourceError("It is no longer one function.")
    (function,) = written.functions
    if scaffold := widening(locate(tree.source(task.path), task), function):
        task = replace(task, scaffold=scaffold)
        source = tree.source(task.path, tree.scaffolded([task]))
        site = site.at(replace(task, definition=definition_of(source, locate(source, task))))
    return site, body_of(written, function)


def _brief(site: SiteTrial) -> Brief:
    task = site.scene.task
    module = site.work.suite.tree.source(task.path).tree
    names, imports = module_names(module), top_imports(module).values()
    return Brief(task, Context(), (), (), frozenset(names), frozenset(imports), site.scene.body)
