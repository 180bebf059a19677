"""Complete the definition of a new function: its parameters and its imports."""

import ast
import keyword
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from bot.intake.definition import node_of
from bot.intake.examples.subject import import_for
from bot.intake.project import Project
from bot.intake.syntax import BUILTINS, bound_names, last_name, statements, used_names
from bot.source import FunctionNode, parse
from bot.task import Example

_NAMES = {"str": "text", "int": "number", "float": "number", "bool": "flag", "dict": "mapping"}
_NAMES |= dict.fromkeys(("list", "tuple", "set"), "items")
_TYPE_WORDS = {
    "string": "str",
    "integer": "int",
    "boolean": "bool",
    "number": "float",
    "array": "list",
}


def calls_of(name: str, examples: Sequence[Example]) -> list[tuple[ast.Call, Example]]:
    found = []
    for example in examples:
        tree = ast.Module(statements(f"{example.setup}\n{example.call}") or [], [])
        values = {
            node.targets[0].id: node.value
            for node in tree.body
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and last_name(node.func) == name:
                arguments = [values.get(getattr(a, "id", ""), a) for a in node.args]
                found.append((ast.Call(node.func, arguments, node.keywords), example))
    return found


def infer(name: str, examples: Sequence[Example], prose: str) -> str | None:
    """A `def` line that fits the calls in the examples."""
    owner, _, short = name.rpartition(".")
    found = calls_of(short, examples)
    if not found:
        read = [e for e in examples if e.call.endswith(f".{short}")]
        return f"@property\ndef {short}(self){_returns(read)}:" if owner and read else None
    calls = [call for call, _ in found]
    good = [call for call, example in found if example.raises != "TypeError"] or calls
    on_class = owner and are_on_class(calls, owner)
    parameters = ["cls" if on_class else "self"] * bool(owner) + parameters_for(short, good, prose)
    direct = [
        e
        for c, e in found
        if re.fullmatch(rf"(?:await )?(?:.*\.)?{short}\(.*\)", e.call) and _is_outermost(short, e)
    ]
    is_async = any(
        re.search(rf"await (?:\S*\.)?{short}\(|asyncio\.run\({short}", str(e)) for e in examples
    )
    head = f"{'async ' * is_async}def {short}({', '.join(parameters)}){_returns(direct)}:"
    return f"@classmethod\n{head}" if on_class else head


def parameters_for(name: str, calls: Sequence[ast.Call], prose: str) -> list[str]:
    """Parameters that take all these calls."""
    counts = {len(call.args) for call in calls}
    keywords = list(dict.fromkeys(k.arg for call in calls for k in call.keywords if k.arg))
    if len(counts) > 2 or any(isinstance(a, ast.Starred) for call in calls for a in call.args):
        return ["*values", *(f"{key}=None" for key in keywords)]
    types = [type_of_argument(calls, index) for index in range(max(counts))]
    names = _names(types, prose, {name, *keywords})
    _name_by_keywords(names, keywords, calls)
    types += [type_of_argument(calls, key) for key in keywords]
    parameters, optional = [], False
    for index, (key, kind) in enumerate(zip([*names, *keywords], types, strict=True)):
        optional |= not all(index < len(c.args) or key in _keys(c) for c in calls)
        parameters.append(_parameter(key, kind, optional, prose))
    return parameters


def type_of_argument(calls: Sequence[ast.Call], place: int | str) -> str:
    if isinstance(place, int):
        return type_of([call.args[place] for call in calls if len(call.args) > place])
    return type_of([k.value for call in calls for k in call.keywords if k.arg == place])


def _name_by_keywords(names: list[str], keywords: list[str], calls: Sequence[ast.Call]) -> None:
    """A keyword in one call may be what another passes by position: move it into `names`."""
    for index in range(min(len(call.args) for call in calls), len(names)):
        spare = [k for k in keywords if all(len(c.args) <= index for c in calls if k in _keys(c))]
        if spare:
            names[index] = keywords.pop(keywords.index(spare[0]))


def are_on_class(calls: Sequence[ast.Call], owner: str) -> bool:
    return all(getattr(getattr(c.func, "value", None), "id", "") == owner for c in calls)


def as_method(definition: str, on_class: bool) -> str:
    """Add the `self` that a signature such as `Cart.total(tax)` leaves out."""
    if re.search(r"@staticmethod|def \w+\(\s*(?:self|cls)\b", definition):
        return definition
    first = "cls" if on_class else "self"
    definition = re.sub(
        r"(def \w+\()(\s*\))?",
        lambda m: f"{m[1]}{first}{')' if m[2] else ', '}",
        definition,
        count=1,
    )
    return (
        f"@classmethod\n{definition}"
        if on_class and "@classmethod" not in definition
        else definition
    )


def with_imports(
    project: Project, path: str, definition: str, known: set[str], owner: str
) -> tuple[str, list[str]]:
    """The imports that a definition needs. A type that nothing provides is quoted or respelled."""
    node = node_of(definition) or parse(definition)
    imports, unknown = [], {owner}
    for name in sorted(used_names(node) - known - BUILTINS - {owner}):
        if line := import_from_project(project, path, name) or import_for(name, node):
            imports.append(line)
        else:
            unknown.add(name)
    lines = definition.split("\n")
    for annotation in sorted(
        _annotations(node), key=lambda a: (a.lineno, a.col_offset), reverse=True
    ):
        if used_names(annotation) & unknown and annotation.lineno == annotation.end_lineno:
            text = re.sub(r"\w+", lambda m: _TYPE_WORDS.get(m[0], m[0]), ast.unparse(annotation))
            text = (
                text
                if not (used_names(annotation) & unknown) - _TYPE_WORDS.keys()
                else '"' + text.replace('"', "'") + '"'
            )
            old = lines[annotation.lineno - 1].encode()
            new = old[: annotation.col_offset] + text.encode() + old[annotation.end_col_offset :]
            lines[annotation.lineno - 1] = new.decode()
    return "\n".join(lines), imports


def with_project_imports(project: Project, path: str, example: Example, known: set[str]) -> Example:
    """Import what an example uses from the project's other modules."""
    code = f"{example.setup}\n{example.call}\n{example.expected or example.raises}"
    tree = ast.Module(statements(code) or [], [])
    missing = used_names(tree) - known - BUILTINS - bound_names(tree)
    found = (import_from_project(project, path, name) for name in sorted(missing))
    return replace(example, setup="\n".join([*filter(None, found), example.setup]).strip())


def import_from_project(project: Project, importer: str, name: str) -> str | None:
    homes = [
        s.path
        for keyword_ in ("class", "def")
        for s in project.defining(keyword_, name)
        if any(getattr(n, "name", "") == name for n in s.tree.body)
    ]
    if len(homes) != 1 or homes[0] == importer:
        return None
    home = PurePosixPath(homes[0])
    parts = [] if home.stem == "__init__" else [home.stem]
    for folder in home.parents:
        if not folder.parts or f"{folder}/__init__.py" not in project.paths:
            break
        parts.insert(0, folder.name)
    return (
        f"from {'.'.join(parts)} import {name}"
        if parts and all(map(str.isidentifier, parts))
        else None
    )


def fits(node: FunctionNode, call: ast.Call) -> bool:
    """Whether a method has a parameter for all that a call passes."""
    arguments = node.args
    names = {a.arg for a in (*arguments.args, *arguments.kwonlyargs)}
    has_room = arguments.vararg or len(call.args) < len(arguments.posonlyargs + arguments.args)
    return bool(has_room and (arguments.kwarg or _keys(call) <= names))


def _annotations(tree: ast.AST) -> list[ast.expr]:
    found = (getattr(n, key, None) for n in ast.walk(tree) for key in ("annotation", "returns"))
    return [annotation for annotation in found if annotation]


def _keys(call: ast.Call) -> set[str]:
    return {keyword.arg for keyword in call.keywords if keyword.arg}


def _is_outermost(name: str, example: Example) -> bool:
    match statements(example.call.removeprefix("await ")):
        case [ast.Expr(ast.Call(function))]:
            return last_name(function) == name
    return False


def _parameter(name: str, kind: str, optional: bool, prose: str) -> str:
    if not optional:
        return f"{name}: {kind}" if kind else name
    said = re.search(
        rf"\b{name}\b`?[^.\n]{{0,40}}?default(?:s|ing)?(?: to| is|:)? `?"
        r"(-?\d+(?:\.\d+)?|True|False|\"[^\"\\\n]*\"|'[^'\\\n]*')",
        prose,
    )
    default = said[1] if said and statements(said[1]) else "None"
    if not kind:
        return f"{name}={default}"
    return f"{name}: {kind}{' | None' * (default == 'None' and 'None' not in kind)} = {default}"


def _names(types: list[str], prose: str, taken: set[str]) -> list[str]:
    """The person's own names for the arguments if there are as many, else names by type."""
    spoken = [
        word
        for word in dict.fromkeys(re.findall(r"`([a-z_][a-z\d_]*)`", prose))
        if word not in taken | BUILTINS | {"true", "false", "null"} and not keyword.iskeyword(word)
    ]
    if len(spoken) == len(types):
        return spoken
    names = [_NAMES.get(re.split(r"\W", kind)[0], "value") for kind in types]
    unique = len(set(names)) == len(names) and not taken & set(names)
    return names if unique else [f"{name}{index}" for index, name in enumerate(names, 1)]


def _returns(examples: Sequence[Example]) -> str:
    nodes = [
        s.value
        for e in examples
        for s in statements(e.expected or "") or ()
        if isinstance(s, ast.Expr)
    ]
    kind = type_of(nodes)
    return f" -> {kind}" if kind else ""


def type_of(nodes: Sequence[ast.expr]) -> str:
    """The one type that some literals have in common, or nothing."""
    values = [node.operand if isinstance(node, ast.UnaryOp) else node for node in nodes]
    kinds = {type(v.value if isinstance(v, ast.Constant) else v).__name__.lower() for v in values}
    optional = " | None" * ("nonetype" in kinds)
    kinds -= {"nonetype"} | ({"int"} if "float" in kinds else set())
    if len(kinds) != 1 or (kind := kinds.pop()) not in {*_NAMES, "bytes"}:
        return ""
    inner = _inner_types(kind, values)
    return (f"{kind}[{', '.join(inner)}]" if inner and all(inner) else kind) + optional


def _inner_types(kind: str, values: Sequence[ast.expr]) -> list[str]:
    if kind == "dict":
        dicts = [value for value in values if isinstance(value, ast.Dict)]
        keys = [key for each in dicts for key in each.keys if key]
        return [type_of(keys), type_of([item for each in dicts for item in each.values])]
    groups = [v.elts for v in values if isinstance(v, ast.List | ast.Set | ast.Tuple)]
    if kind == "tuple" and len(set(map(len, groups))) == 1:
        return [type_of(column) for column in zip(*groups, strict=True)]
    return [type_of([item for group in groups for item in group]), *["..."] * (kind == "tuple")]
