"""Cut a reporter's script down to the statements that one wish needs."""

import ast
import itertools
from collections.abc import Mapping, Sequence

from bot.change.cases import expression
from bot.change.indent import indent
from bot.change.names import single_imports
from bot.intake.project import names_of
from bot.intake.syntax import bound_names, last_name, used_names
from bot.reproduce.echoes import View
from bot.reproduce.wishes import Wish
from bot.runs.records import StepRecord
from bot.source import parse
from bot.task import Example, Step

_CAPTURE = "import contextlib\nimport io\nwith contextlib.redirect_stdout(io.StringIO()) as output:"


class Cutter:
    def __init__(
        self,
        steps: Sequence[Step],
        ran: Mapping[int, StepRecord],
        supplied: Mapping[str, str],
    ) -> None:
        self._steps, self._ran, self._supplied = steps, ran, supplied

    def cuts(self, wish: Wish) -> list[Example]:
        """Shortest first. Only running one shows whether it has all that it needs."""
        lead, call = self._ending(wish)
        wanted = wish.wanted
        needed = used_names(parse(f"({call}, {wanted.expected or wanted.raises})"))
        needed = needed - bound_names(parse(lead)) | used_names(parse(lead))
        found = []
        for reach in range(3):
            setup, value = _inlined([*self._earlier(wish.step, needed, reach), lead], call)
            source = "comment" if wish.is_later else "issue"
            found.append(Example(value, wanted.expected, wanted.raises, setup, source=source))
        return list(dict.fromkeys(found))

    def _ending(self, wish: Wish) -> tuple[str, str]:
        """The last statements, and the expression to look at."""
        step, record, view = self._steps[wish.step], self._ran[wish.step], wish.wanted.view
        whole = step.code or step.value
        if wish.is_after:
            return whole, wish.value
        if view is View.PRINTED:
            if loop := _as_list(whole):
                return "", loop
            return f"{_CAPTURE}\n{indent(whole)}", "output.getvalue().splitlines()"
        if view is View.MESSAGE:
            kind = next(name for name in record.raised if name in ("Exception", "BaseException"))
            caught = f"try:\n{indent(whole)}\nexcept {kind} as error:\n    message = str(error)"
            return f"message = None\n{caught}", "message"
        lead, call = _inlined([step.code], wish.value or step.value)
        if loop := ("" if call else _as_list(whole)):
            return "", loop
        if not call or (lead and record.stage == "code"):
            # What an example looks at is an expression, and here a statement is what fails.
            body = f"{lead}\nreturn {call}" if call else lead
            lead, call = f"def reproduce():\n{indent(body)}", "reproduce()"
        if record.stage == "repr" and view is View.VALUE:
            view = View.TEXT if step.prints else View.REPR
        return lead, view.value.format(call)

    def _earlier(self, index: int, needed: set[str], reach: int) -> list[str]:
        """With `reach` 0 what binds or changes a needed name; 1, what mentions one; 2, all."""
        needed, kept = set(needed), []
        for earlier in reversed(list(itertools.takewhile(index.__ne__, self._ran))):
            step, record = self._steps[earlier], self._ran[earlier]
            if record.raised or record.loops:
                continue
            for node in reversed(parse(step.code or f"({step.value}\n)").body):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    kept += [text for name, text in single_imports(node) if name in needed][::-1]
                    continue
                used, bound = used_names(node), names_of(node)
                touched = [record.changed.keys(), used - self._modules, used][reach]
                if (bound | set(touched)) & needed or (reach == 2 and used):
                    kept.append(ast.unparse(node))
                    defines = isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef)
                    needed = (needed - bound if defines else needed) | used
        return self._with_imports_first(kept[::-1], needed)

    def _with_imports_first(self, kept: list[str], needed: set[str]) -> list[str]:
        bound = {name for text in kept for node in parse(text).body for name in names_of(node)}
        given = [self._supplied[name] for name in sorted(needed - bound) if name in self._supplied]
        imports = [text for text in kept if text.startswith(("import ", "from "))]
        return [*dict.fromkeys(given + imports), *(t for t in kept if t not in imports)]

    @property
    def _modules(self) -> set[str]:
        """Names that were imported or defined. Using one seldom changes it."""
        nodes = (node for step in self._steps for node in parse(step.code).body)
        kinds = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
        imported = (n for n, text in self._supplied.items() if "\n" not in text)
        return {*imported, *(n for s in nodes if isinstance(s, kinds) for n in names_of(s))}


def _inlined(setup: Sequence[str], call: str) -> tuple[str, str]:
    """`x = f(1)` and then `x` is `f(1)`."""
    body = parse("\n".join(setup)).body
    match body[-1:]:
        case [ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value)] if (
            value
        ):
            outer = expression(call or "None")
            if call == name:
                body, call = body[:-1], ast.unparse(value)
            elif isinstance(outer, ast.Call) and call == f"{last_name(outer)}({name})":
                body, call = body[:-1], f"{last_name(outer)}({ast.unparse(value)})"
    return "\n".join(map(ast.unparse, body)), call


def _as_list(code: str) -> str:
    """The lines that a plain loop prints."""
    match parse(code).body:
        case [ast.For(target, items, [ast.Expr(ast.Call(ast.Name("print"), [shown], []))], [])]:
            each = f"for {ast.unparse(target)} in {ast.unparse(items)}"
            return ast.unparse(expression(f"[str({ast.unparse(shown)}) {each}]"))
    return ""
