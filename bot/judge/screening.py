"""Keep a stranger's code out of the commit. What we commit runs later with no sandbox."""

from collections.abc import Sequence
from dataclasses import replace

from bot.intake import is_test_path
from bot.judge.verdict import Judged
from bot.runs.scripts import as_script, run_scripts
from bot.runs.versions import Tree, Version
from bot.task import Caution, Concern, Example, Goal, Outcome, Step
from bot.testgen.safe_cases import unsafe_word

_SECONDS = 20
_EFFECTS = {"process": "starts a process", "network": "uses the network", "file": "writes a file"}


def screened(tree: Tree, judged: Judged) -> Judged:
    """Without any regression test from an issue that may do more than call the project."""
    version, outcomes, undone = judged.version, [], set()
    for outcome in judged.outcomes:
        if version and outcome.test_path and (why := _danger(tree, version, outcome)):
            files = {p: data for p, data in version.files.items() if not _is_for(outcome, p)}
            version = Version(tree.accepted.files | files, version.filled)
            said = f"The regression test {why}, so it is not committed. Read it before you add it."
            cautions = (Caution(Concern.UNSAFE, said), *outcome.cautions)
            undone.add(outcome.test_path)
            outcome = replace(outcome, cautions=cautions)
        outcomes.append(outcome)
    # The other sites' tests in the same file have gone with it.
    outcomes = [
        replace(o, tests=(), test_path=None) if o.test_path in undone else o for o in outcomes
    ]
    return replace(judged, outcomes=outcomes, version=version)


def _is_for(outcome: Outcome, path: str) -> bool:
    folder = (outcome.test_path or "").rpartition("/")[0]
    return path in (outcome.test_path, f"{folder}/__init__.py") and path != outcome.task.path


def _danger(tree: Tree, version: Version, outcome: Outcome) -> str:
    task, name_of = outcome.task, tree.workspace.module_name
    # A reply to a report gives only the result, and the reporter's set-up comes with it.
    cases = [case for case in outcome.tests if task.is_reported or case.source == "issue"]
    if task.goal is not Goal.FIX or not cases:
        return ""
    own = (path for path in tree.paths() if path.endswith(".py") and not is_test_path(path))
    packages = {name_of(path).partition(".")[0] for path in own}
    if word := next(filter(None, (unsafe_word(case, packages) for case in cases)), None):
        return f"uses `{word}`"
    return _effect(tree, version, name_of(task.path), cases)


def _effect(tree: Tree, version: Version, module: str, cases: Sequence[Example]) -> str:
    """What the cases do once the fix lets them run to their end."""
    names = Step(f"import importlib\nglobals().update(vars(importlib.import_module({module!r})))")
    scripts = [[names, *as_script(case)] for case in cases]
    ran = run_scripts(tree, scripts, _SECONDS, version=version)
    records = [record for script in ran.scripts for record in script[1:]]
    effects = {effect for record in records if record for effect in record.effects}
    return _EFFECTS[min(effects)] if effects else "could not be watched" * (None in records)
