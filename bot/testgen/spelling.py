"""Spell a module's names as a test file does: `strutils.slugify`, if it imports `strutils`."""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from bot.change.cases import as_statements, expression
from bot.change.names import bound_name, free_names, module_names, single_imports
from bot.runs.versions import Tree, Version
from bot.source import Source, SourceError, parse
from bot.task import Example
from bot.testgen.appending import has_import, imports_of, leads_to
from bot.testgen.testfile import is_importable


@dataclass(frozen=True)
class Spelling:
    # For a name of the module: what the file reaches it through, and the import of that.
    ways: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    def qualified(self, example: Example) -> Example:
        names = free_names(as_statements(example)) & self.ways.keys()
        bound = module_names(parse(example.setup))
        names = {name for name in names if self.ways[name][0].partition(".")[0] not in bound}

        def qualify(node: ast.expr) -> ast.expr | None:
            if isinstance(node, ast.Name) and node.id in names:
                return expression(f"{self.ways[node.id][0]}.{node.id}")
            return None

        if not names or names & _locals(example):
            return example
        changed, imports = _respelled(example, qualify), sorted({self.ways[n][1] for n in names})
        return replace(changed, setup="\n".join([*imports, changed.setup]).strip())

    def plain(self, example: Example) -> Example:
        """The inverse, for a case as it stands in the file."""

        def shorten(node: ast.expr) -> ast.expr | None:
            if isinstance(node, ast.Attribute) and node.attr in self.ways:
                is_ours = ast.unparse(node.value) == self.ways[node.attr][0]
                return ast.Name(node.attr) if is_ours else None
            return None

        return example if self.ways.keys() & _locals(example) else _respelled(example, shorten)


def spelling(tree: Tree, version: Version | None, path: str, file: Source) -> Spelling:
    """How a test file reaches the names of the module at `path` that it does not import."""
    module, ways = tree.workspace.module_name(path), dict[str, tuple[str, str]]()
    if not is_importable(module):
        return Spelling(ways)
    offered = dict(_offers(tree, version, path, module))
    for node in imports_of(file.tree):
        for alias, (_, statement) in zip(node.names, single_imports(node), strict=True):
            if isinstance(node, ast.Import):
                dotted, prefix = alias.name, alias.asname or alias.name
            else:
                dotted, prefix = f"{node.module}.{alias.name}" * (not node.level), bound_name(alias)
            ways = dict.fromkeys(offered.get(dotted, ()), (prefix, statement)) | ways
    direct = (name for name in ways if has_import(file, f"from {module} import {name}"))
    return Spelling({name: ways[name] for name in ways.keys() - set(direct)})


def _offers(
    tree: Tree, version: Version | None, path: str, module: str
) -> Iterator[tuple[str, Collection[str]]]:
    """The module and each package above it, with the module's names that it has."""
    source = tree.source(path, version)
    imported = {bound_name(alias) for node in imports_of(source.tree) for alias in node.names}
    names = module_names(source.tree) - imported
    yield module, names
    folder, package = path.removesuffix("/__init__.py"), module
    while package := package.rpartition(".")[0]:
        folder = folder.rpartition("/")[0]
        try:
            init = tree.source(f"{folder}/__init__.py", version)
        except SourceError:
            return
        everything = ast.ImportFrom(module, [ast.alias("*")], 0)
        stars = (node for node in imports_of(init.tree) if node.names[0].name == "*")
        starred = _public(source) if any(leads_to(init, s, everything) for s in stars) else ()
        named = {n for n in names if has_import(init, f"from {module} import {n}")}
        yield package, named | names.intersection(starred)


def _public(source: Source) -> set[str]:
    for node in source.tree.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return {str(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant)}
    return {name for name in module_names(source.tree) if not name.startswith("_")}


def _locals(example: Example) -> set[str]:
    """What the case binds itself, in any scope."""
    tree = parse(as_statements(example))
    stored = (n for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    arguments = (node.arg for node in ast.walk(tree) if isinstance(node, ast.arg))
    return {*module_names(tree), *(node.id for node in stored), *arguments}


def _respelled(example: Example, change: Callable[[ast.expr], ast.expr | None]) -> Example:
    class Respell(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return (isinstance(node, ast.expr) and change(node)) or self.generic_visit(node)

    def respelled(text: str | None) -> str | None:
        return text and ast.unparse(Respell().visit(expression(text)))

    return replace(
        example,
        call=str(respelled(example.call)),
        expected=respelled(example.expected),
        raises=respelled(example.raises),
        setup=ast.unparse(Respell().visit(parse(example.setup))),
    )
