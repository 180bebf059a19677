"""The report for GitHub: what a reviewer must decide first, the rest folded."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

import jinja2

from bot.report import escape, words
from bot.task import Example, Outcome, Result


def _rows(rows: Sequence[Example]) -> str:
    """With a blank line between rows that take several lines."""
    return ("\n\n" if any(row.setup for row in rows) else "\n").join(map(str, rows))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("bot", "report"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["words"] = words
_TEMPLATES.filters.update(
    prose=escape.prose,
    code=lambda value: escape.inline_code(str(value)),
    cell=lambda value: escape.inline_code(value, 100).replace("|", "\\|"),
    block=escape.code_block,
    quote=quote,
    rows=_rows,
)
_SHORTENED = "\n\n_This report was shortened to fit._"


def summary(result: Result, limit: int = 50_000, files: str = "") -> str:
    """`files` is the address under which the commit's files are shown."""
    template = _TEMPLATES.get_template("summary.md.j2")
    return _fitted(lambda items: template.render(result=result, items=items, files=files), limit)


def function_comment(outcome: Outcome, limit: int = 20_000) -> str:
    template = _TEMPLATES.get_template("function.md.j2")
    return _fitted(lambda items: template.render(outcome=outcome, items=items), limit)


def _fitted(render: Callable[[int], str], limit: int) -> str:
    """Render with ever shorter lists. With none there is no code block that a cut could open."""
    text = render(10).strip()
    if len(text) <= limit:
        return text
    room = limit - len(_SHORTENED)
    for items in (3, 1, 0):
        text = render(items).strip()
        if len(text) <= room:
            return text + _SHORTENED
    return text[:room].rpartition("\n")[0] + _SHORTENED
