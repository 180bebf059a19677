"""Examples that give inputs without a call: tables, "Input:" lines and bare arrows."""

import ast
import re

from bot.intake.examples import phrases
from bot.intake.examples.results import Mood, result_at
from bot.intake.examples.session import Session
from bot.intake.examples.subject import Subject
from bot.intake.syntax import expression, pythonic, segment

_RULE = re.compile(r"[\s|+:=-]+")
_OTHER_CALL = re.compile(r"[a-z]+_\w+\(")
_ASIDE = re.compile(
    r"#|no\.?|(?:note|comment|why|reason|description|explanation|remark|case)s?|", re.I
)


def cells_of(line: str) -> list[str]:
    line = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]


def table_at(lines: list[str], start: int) -> tuple[list[list[str]], int] | None:
    """The rows of a Markdown or reStructuredText table, and the line after it."""
    end = start
    rule = lines[start + 1] if start + 1 < len(lines) else ""
    if re.fullmatch(r"\s*={2,}(?: +={2,})+\s*", lines[start]) and not _RULE.fullmatch(rule):
        starts = [match.start() for match in re.finditer("=+", lines[start])]
        spans = list(zip(starts, [*starts[1:], None], strict=True))
        while end < len(lines) and lines[end].strip():
            end += 1
        body = (line for line in lines[start:end] if not _RULE.fullmatch(line))
        rows = [[line[a:b].strip() for a, b in spans] for line in body]
        return (rows, end) if rows else None
    is_header = "|" in lines[start] and not _RULE.fullmatch(lines[start])
    if not is_header or not (_RULE.fullmatch(rule) and re.search(r"[|+]", rule)):
        return None
    while end < len(lines) and ("|" in lines[end] or lines[end].lstrip().startswith("+")):
        end += 1
    rows = [cells_of(line) for line in lines[start:end] if not _RULE.fullmatch(line)]
    return (rows, end) if rows else None


def read_table(session: Session, rows: list[list[str]], announced: bool) -> bool:
    """False when the table is not one of examples."""
    subject = session.subject
    header = [cell.strip("`*_ ") for cell in rows[0]]
    names = subject.parameters or ()
    if (columns := _columns(subject, header)) is None:
        return False
    inputs, last, titled = columns
    by_name = all(header[index] in names for index in inputs)
    inputs = [index for index in inputs if header[index] in names] or inputs
    mood = Mood.WANTED if phrases.WANTED_TITLE.search(header[last]) else Mood.STATED
    is_ours = (subject.alone or subject.is_named_in(header[last])) and (
        titled or by_name or announced
    )
    titles, found = [header[index] for index in inputs], False
    for row in rows[1:]:
        if len(row) < len(header) or session.is_full:
            continue
        text = " | ".join(row)
        given = [_unwrap(row[index]) for index in inputs]
        if (call := _call_among(subject, given)) is None:
            if not is_ours or any(map(_OTHER_CALL.match, given)):
                continue
            call = _call_of_cells(subject, titles, given)
        found = True
        result = result_at(row[last], 0, mood)
        if call is None or not session.claim(pythonic(call), result, text, is_code=True):
            session.unreadable(text)
    return found


def _call_among(subject: Subject, cells: list[str]) -> str | None:
    return next((cell for cell in cells if "(" in cell and subject.is_named_in(cell)), None)


def _call_of_cells(subject: Subject, titles: list[str], cells: list[str]) -> str | None:
    if all(title in (subject.parameters or ()) for title in titles):
        cells = [f"{title}={cell}" for title, cell in zip(titles, cells, strict=True) if cell]
    return call_with(subject, ", ".join(cells))


def _columns(subject: Subject, header: list[str]) -> tuple[list[int], int, bool] | None:
    """The inputs' columns, the result's, and whether its title says that it is the result."""
    names = subject.parameters or ()
    columns = [
        index
        for index, title in enumerate(header)
        if title in names or not (_ASIDE.fullmatch(title) or phrases.OBSERVED_TITLE.search(title))
    ]
    results = [i for i in columns if header[i] not in names]
    titled = [i for i in results if phrases.WANTED_TITLE.search(header[i])] or [
        i
        for i in results
        if phrases.RESULT_TITLE.search(header[i]) or subject.is_named_in(header[i])
    ]
    if len(columns) < 2:
        return None
    last = (titled or columns)[-1]
    return [index for index in columns if index != last], last, bool(titled)


def call_with(subject: Subject, inputs: str) -> str | None:
    """The call that passes "1, 2" or "a = 1, b = 2" to the function, if they fit it."""
    code = f"f({pythonic(inputs.strip().rstrip(','))})"
    node = expression(code)
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
        return None
    if subject.owner and not subject.is_static:
        return None
    if (arguments := _fitted(subject, node)) is None:
        return None
    values, keywords = arguments
    match values:
        case [ast.Constant(first), *_] if first is not None and subject.takes_collection:
            return None  # the text is about one of the items
        case [ast.BoolOp() | ast.Compare() | ast.BinOp(op=ast.Sub()), *_]:
            return None  # a range: "90 or more", "80-89"
    parts = [segment(code, value) for value in values]
    parts += [f"{name}={segment(code, value)}" for name, value in keywords.items()]
    return f"{subject.name}({', '.join(parts)})" if parts else None


def _fitted(subject: Subject, call: ast.Call) -> tuple[list[ast.expr], dict[str, ast.expr]] | None:
    """The call's arguments as the function takes them, with the required ones by position."""
    names = subject.parameters
    values = list(call.args)
    keywords = {keyword.arg or "": keyword.value for keyword in call.keywords}
    if subject.required > 1 and len(values) == 1 and not keywords:
        values = values[0].elts if isinstance(values[0], ast.Tuple) else values
    if names is None or (len(names) == len(keywords) == 1 and not values):
        return [*values, *keywords.values()], {}
    if subject.required >= 0:
        while len(values) < subject.required and names[len(values)] in keywords:
            values.append(keywords.pop(names[len(values)]))
        if not subject.required <= len(values) <= len(names) or set(keywords) - set(names):
            return None
    return values, keywords


def _unwrap(cell: str) -> str:
    return re.sub(r"`+, ?`+", ", ", cell).strip("`").strip()
