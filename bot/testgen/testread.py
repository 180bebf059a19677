"""Read a test file that Stubwright wrote earlier, and keep what people have added to it."""

import ast
import copy
import re
import textwrap
from dataclasses import dataclass

from bot.change.imports import add_import
from bot.change.names import free_names, module_names, single_imports
from bot.runs.marks import LABEL, MARKER
from bot.source import Source, SourceError, parse
from bot.task import Example, Origin
from bot.testgen import unittest_form
from bot.testgen.testfile import FORMAT, NO_VALUE, TEST_DOCSTRING


@dataclass(frozen=True)
class Earlier:
    examples: tuple[Example, ...] = ()
    additions: str = ""  # what people added or edited, as they wrote it
    imports: tuple[str, ...] = ()  # that the additions may need
    is_class: bool = False
    members: tuple[str, ...] = ()  # what people added to the class

    @property
    def names(self) -> set[str]:
        return module_names(parse(self.additions))


def read(source: Source, module: str) -> Earlier:
    marker = MARKER.search(source.data)
    if marker and int(marker[1]) > FORMAT:
        raise SourceError(f"A newer Stubwright wrote {source.path}. Upgrade, then run again.")
    is_class = bool(marker and int(marker[1]) > 1)
    imports: dict[str, str] = {}
    examples: list[Example] = []
    additions, members = [], None
    done = 0
    for index, node in enumerate(source.tree.body):
        text, done = "".join(source.lines[done : node.end_lineno]), node.end_lineno or done
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports |= single_imports(node)
        elif isinstance(node, ast.ClassDef) and members is None and is_class and _is_ours(node):
            cases, members = _members(source, node)
            examples += cases
        elif cases := _cases(node, text):
            examples += cases
        elif index or not isinstance(node, ast.Expr):
            additions.append(text.replace("\r\n", "\n").strip("\n"))
    additions.append("".join(source.lines[done:]).replace("\r\n", "\n").strip("\n"))
    foreign = {name: text for name, text in imports.items() if text.split()[1] != module}
    return Earlier(
        tuple(_with_imports(example, foreign) for example in examples),
        "\n\n\n".join(filter(None, additions)),
        tuple(imports.values()),
        is_class,
        tuple(members or ()),
    )


def with_additions(text: str, earlier: Earlier) -> str:
    words = set(re.findall(r"\w+", "\n".join([earlier.additions, *earlier.members])))
    for statement in earlier.imports:
        if statement.split()[-1].partition(".")[0] in words:
            text = add_import(Source("tests", text.encode()), statement)
    return f"{text}\n\n{earlier.additions}\n" if earlier.additions else text


def _is_ours(node: ast.ClassDef) -> bool:
    names = (member.name for member in node.body if isinstance(member, ast.FunctionDef))
    return unittest_form.is_ours(node) and any(map(LABEL.search, names))


def _members(source: Source, node: ast.ClassDef) -> tuple[list[Example], list[str]]:
    """The cases of a class, and the text of all else in it."""
    cases, others, done = [], [], node.lineno
    for member in node.body:
        text, done = "".join(source.lines[done : member.end_lineno]), member.end_lineno or done
        method = member if isinstance(member, ast.FunctionDef) else None
        if method and method.name == unittest_form.CLOSE:
            continue
        if method and (found := _cases(unittest_form.as_function(method), text)):
            cases += found
        elif text.strip() != unittest_form.DOCSTRING:
            others.append(textwrap.dedent(text.replace("\r\n", "\n")).strip("\n"))
    return cases, others


def _cases(node: ast.stmt, text: str) -> list[Example]:
    """The cases of a test in exactly the shape that Stubwright writes, else none."""
    commented = re.search(r"(?m)(^\s*|  )# ", text.replace(NO_VALUE, ""))
    if not isinstance(node, ast.FunctionDef) or commented:
        return []
    match node.decorator_list:
        case [] if not node.args.args:
            rows: list[tuple[str, dict[str, ast.expr]]] = [(node.name, {})]
        case [
            ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(items) | ast.Tuple(items)], [])
        ]:
            rows = [_parameters(node, item) for item in items]
        case _:
            return []
    docstring = ast.get_docstring(node)
    body = node.body[docstring is not None :]
    if not body or (docstring is not None and not TEST_DOCSTRING.fullmatch(docstring)):
        return []
    cases = [_case(body, label, values) for label, values in rows]
    return [case for case in cases if case] if all(cases) else []


def _parameters(test: ast.FunctionDef, row: ast.expr) -> tuple[str, dict[str, ast.expr]]:
    match row:
        case ast.Call(_, values, [ast.keyword("id", ast.Constant(str(label)))]):
            return label, {a.arg: value for a, value in zip(test.args.args, values, strict=False)}
    return "", {}


def _case(body: list[ast.stmt], label: str, values: dict[str, ast.expr]) -> Example | None:
    class Substitute(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    if isinstance(body[0], ast.AsyncFunctionDef) and len(body) == 2:
        body = body[0].body
    *setup, last = (Substitute().visit(copy.deepcopy(node)) for node in body)
    named = LABEL.search(label)
    if not named or any(isinstance(node, ast.Assert) for node in setup):
        return None
    expected = raises = None
    match last:
        case ast.Assert(ast.Compare(call, [ast.Eq() | ast.Is()], [value]), None):
            match value:
                case ast.Call(ast.Attribute(attr="approx"), [inner], []):
                    value = inner
            expected = ast.unparse(value)
        case ast.With([ast.withitem(ast.Call(_, [error], []), None)], [ast.Expr(call)]):
            raises = ast.unparse(error)
        case ast.Expr(call):
            pass
        case _:
            return None
    origin = Origin(named[2]) if named[2] else Origin.PERSON
    code = "\n".join(map(ast.unparse, setup))
    return Example(ast.unparse(call), expected, raises, code, origin, named[1] or "tests")


def _with_imports(example: Example, imports: dict[str, str]) -> Example:
    code = f"{example.setup}\n({example.call})\n({example.expected or example.raises})"
    needed = [imports[name] for name in sorted(free_names(code)) if name in imports]
    setup = "\n".join([*needed, example.setup]).strip()
    return Example(
        example.call, example.expected, example.raises, setup, example.origin, example.source
    )
