"""Find out whether a project loads on its interpreter. It may declare one that it has outgrown."""

import re
import sys

from bot.runs.calls import import_failure
from bot.runs.pytest_run import Pace
from bot.runs.suite import Suite
from bot.runs.versions import Tree, Version

_SECONDS = 60
_OF_AGE = re.compile(r"\b(Syntax|Type|Import|Attribute|Name)Error\b|No module named '(\w+)")


def outgrown(tree: Tree) -> str | None:
    """An error in loading its tests or the modules to be changed, that a newer Python may end."""
    errors: list[str] = []
    for folder in dict.fromkeys(map(tree.workspace.project_dir, tree.workspace.paths)):
        run = Suite(tree, folder).run(Version(), None, _SECONDS, pace=Pace(0, spare=None))
        errors += (r.message for test, r in run.tests.items() if "::" not in test and not r.reached)
    for path in dict.fromkeys(path for path in tree.workspace.paths if tree.original(path)):
        if (failure := import_failure(tree, path, _SECONDS)) and not failure.reached:
            errors.append(failure.import_error or "")
    return next(filter(_is_of_age, errors), None)


def _is_of_age(error: str) -> bool:
    found = _OF_AGE.search(error)
    return found is not None and (not found[2] or found[2] in sys.stdlib_module_names)
