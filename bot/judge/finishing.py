"""Put a body and its tests into the form that would be committed."""

from collections.abc import Sequence
from dataclasses import replace

from bot.change.body import body_of
from bot.change.edit import locate
from bot.change.names import free_names
from bot.judge.workbench import Workbench
from bot.runs.style import Style
from bot.runs.versions import Version
from bot.source import Source, SourceError
from bot.task import Candidate, Example
from bot.testgen import testfile
from bot.testgen.testread import with_additions


def polish(bench: Workbench, candidate: Candidate) -> Candidate:
    """Give a body the project's formatting and safe lint fixes; the rest of the file is dropped."""
    task, tree = bench.task, bench.tree
    style = Style(tree, task.path)

    def tidied(body: Candidate) -> str:
        rough = tree.source(task.path, tree.version({task: body}))
        text = style.format(task.path, style.fix(task.path, rough.text))
        tidy = Source(task.path, rough.encode(text))
        return _own_part(body.body, *(body_of(s, locate(s, task)) for s in (rough, tidy)))

    try:
        # Where a person's lines are not in that style, tidying would rewrite them too.
        if (old := bench.rules.previous) and tidied(old) != old.body:
            return candidate
        body = tidied(candidate)
        polished = replace(candidate, body=body)
        tree.version({task: polished})
        return polished if free_names(body) == free_names(candidate.body) else candidate
    except (SourceError, SyntaxError, UnicodeError):
        return candidate


def _own_part(body: str, rough: str, tidy: str) -> str:
    """A tidied body without the stub's comments around it, which filling puts back as typed."""
    above, _, below = rough.rpartition(body)
    lines = tidy.split("\n")
    written = [index for index, line in enumerate(lines) if line.strip()]
    first, last = (sum(bool(line.strip()) for line in part.split("\n")) for part in (above, below))
    if not written[first:]:
        return body
    return "\n".join(lines[written[first] : written[-last - 1] + 1]) if body in rough else tidy


def files_for_tests(
    bench: Workbench, candidate: Candidate, code: Version, tests: Sequence[Example]
) -> dict[str, bytes]:
    tree, task, placement = bench.tree, bench.task, bench.placement
    if not tests or set(map(str, tests)) == set(map(str, placement.earlier.examples)):
        return {}
    source = tree.source(task.path, code)
    module = tree.workspace.module_name(task.path)
    style = Style(tree, task.path)
    documented = style.wants_docstrings(placement.path)
    earlier, base = placement.earlier, _base(bench, candidate, tests)
    text = testfile.render(
        task, module, source, tests, earlier.names, documented, base, earlier.members
    )
    tree.show(code)  # an import sorter looks at what exists
    text = style.format(placement.path, style.fix(placement.path, text))
    text = with_additions(text.replace("\r\n", "\n"), placement.earlier)
    newline = tree.source(placement.path).newline if tree.read(placement.path) else source.newline
    files = {placement.path: text.replace("\n", newline).encode()}
    return files | ({placement.package_marker: b""} if placement.package_marker else {})


def _base(bench: Workbench, candidate: Candidate, tests: Sequence[Example]) -> str | None:
    """What the test class derives from. None for pytest functions."""
    placement, is_django = bench.placement, bench.suite.stage.testing.needs_django_plugin
    theirs = any("import TestCase" in line for line in placement.earlier.imports)
    if is_django and (
        theirs or any(r.uses_database for r in bench.runner.answers(candidate, tests))
    ):
        return "django database"
    return ("django" if is_django else "unittest") if placement.is_class else None
