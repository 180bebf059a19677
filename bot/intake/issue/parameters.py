"""The optional parameters that an issue wants an existing function to gain."""

import ast
import difflib
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.change.parameters import with_parameters
from bot.intake.definition import definition_of, node_of
from bot.intake.issue import signature, wording
from bot.intake.issue.given import Given
from bot.intake.issue.place import NewCodeError, QuestionError
from bot.intake.issue.purpose import PARAMETER
from bot.intake.syntax import BUILTINS, STRING, expression, last_name, pythonic, used_names
from bot.source import FunctionNode, Source
from bot.task import AddParameters, Example, Parameter, Task

_VALUE = rf"(?:{STRING}|-?\d+(?:\.\d+)?|True|False|None|\(\))"
_MAX_SUMMARY = 200


def extended(
    task: Task,
    examples: Sequence[Example],
    said: Sequence[str],
    given: Given | None,
    asked: Collection[str],
) -> Task:
    """The task with the parameters that its examples pass and its function lacks, if any.

    `asked` has the words of the sentences that ask for a parameter.
    """
    node = node_of(task.definition)
    if node is None or task.is_statement:
        return task
    name = task.owner.rpartition(".")[2] if task.short_name == "__init__" else task.short_name
    calls = [(c, e) for c, e in signature.calls_of(name, examples) if e.raises != "TypeError"]
    request = _Request(task, node, calls, said, node_of(given.definition) if given else None)
    if not (parameters := tuple(map(request.parameter, request.names(asked)))):
        return task
    source = Source(task.path, f"\n\n{task.definition}\n    pass\n".encode())
    source = with_parameters(source, task.short_name, parameters)
    return replace(
        task,
        definition=definition_of(source, source.functions[0]),
        scaffold=AddParameters(parameters, request.room),
    )


def with_refusals_spelled_out(task: Task, text: str) -> str:
    """Turn `assert f(x, new=1)  # fails` into `assert not …`, if another such line "passes".

    Alone, it may only mean that the parameter is missing.
    """
    for parameter in task.scaffold.parameters if isinstance(task.scaffold, AddParameters) else ():
        line = rf"(?m)^( *assert )([^#\n]*\b{parameter.name} ?=[^#\n]*?) *# *"
        if re.search(rf"{line}(?:passes|succeeds|ok)\b", text):
            text = re.sub(rf"{line}(?:fails|should fail) *$", r"\1not (\2)", text)
    return text


class _Request:
    def __init__(
        self,
        task: Task,
        node: FunctionNode,
        calls: Sequence[tuple[ast.Call, Example]],
        said: Sequence[str],
        proposed: FunctionNode | None,
    ) -> None:
        self._task, self._node, self._calls, self._said = task, node, calls, said
        self._text = " ".join(said)
        self._old = [a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)]
        self._documented = wording.statements_in(_prose_of(proposed))
        self._proposed = _with_defaults(proposed) if proposed else {}
        bound = bool(task.owner) and "staticmethod" not in map(last_name, node.decorator_list)
        self.room = (
            10**6 if node.args.vararg else len(node.args.posonlyargs + node.args.args) - bound
        )
        self._places: dict[str, int] = {}

    def names(self, asked: Collection[str]) -> list[str]:
        keywords = [k.arg for call, _ in self._calls for k in call.keywords if k.arg]
        spoken = re.findall(rf"(?i)`(\w+)(?: ?[:=][^`]*)?` (?:\w+ )?{PARAMETER}\b", self._text)
        spoken += re.findall(
            rf"(?i)\b{PARAMETER},? (?:called |named )?`(\w+)(?: ?[:=][^`]*)?`", self._text
        )
        stated = [n for n in dict.fromkeys([*self._proposed, *spoken]) if n not in self._old]
        passed = [name for name in dict.fromkeys(keywords) if name not in self._old]
        stated += [name for name in passed if name in asked and name not in stated]
        if self._node.args.kwarg:  # it takes any keyword already
            passed = [name for name in passed if name in stated]
        for name in passed:
            if name not in stated and (close := difflib.get_close_matches(name, self._old, 1, 0.8)):
                raise QuestionError(
                    f"`{self._task.name}` has no parameter `{name}`. Did you mean `{close[0]}`? "
                    f'If not, say "add a parameter `{name}`".'
                )
        self._places = self._positional(stated or passed)
        # One that is only proposed would stay unchecked, unless the pasted code needs it.
        return list(
            dict.fromkeys([*self._places, *passed, *(n for n in stated if n in self._proposed)])
        )

    def _positional(self, names: list[str]) -> dict[str, int]:
        extra = max((len(call.args) - self.room for call, _ in self._calls), default=0)
        if extra > 0 and (extra > len(names) or self._node.args.kwonlyargs):
            raise NewCodeError(
                f"An example passes `{self._task.name}` more arguments than it takes. What is the "
                "new parameter called? Please pass it by name, as `name=value`."
            )
        return {name: self.room + index for index, name in enumerate(names[: max(extra, 0)])}

    def parameter(self, name: str) -> Parameter:
        values = [value for call, _ in self._calls if (value := self._value(name, call))]
        annotation, default = self._proposed.get(name, ("", ""))
        default = default or self._stated_default(name, values) or self._shown_default(name)
        default = default or ("False" if {ast.unparse(v) for v in values} & {"True"} else "None")
        if not annotation and (annotation := signature.type_of([*values, *_parsed(default)])):
            annotation = f'"{annotation}"' if re.search(r"[|\[]", annotation) else annotation
        return Parameter(name, default, annotation, self._summary(name, default))

    def _value(self, name: str, call: ast.Call) -> ast.expr | None:
        place = self._places.get(name, len(call.args))
        by_name = (keyword.value for keyword in call.keywords if keyword.arg == name)
        return next(by_name, call.args[place] if place < len(call.args) else None)

    def _stated_default(self, name: str, values: Sequence[ast.expr]) -> str:
        text = pythonic(self._text)
        said = (
            rf"\b{name}\b[^.]{{0,80}}?\bdefault(?:s|ing)?(?: value)?(?: to| is| of|:)? `?({_VALUE})"
        )
        if found := re.search(said, text):
            return found[1]
        # "an optional `strict=False`" gives the default, and "with `strict=True`" does not.
        passed = {ast.unparse(value) for value in values}
        written = re.findall(rf"`{name}(?: ?: ?[^`=]+)? ?= ?({_VALUE})`", text)
        values_only = (match if isinstance(match, str) else match[0] for match in written)
        unpassed = (v for v in values_only if not passed & {ast.unparse(n) for n in _parsed(v)})
        return next(unpassed, "")

    def _shown_default(self, name: str) -> str:
        """`"*"`, if one call gives `"xx5"` with `fill="x"` and `"**5"` without."""
        results = {
            tuple(map(ast.unparse, call.args[: self.room])): _text_of(expression(e.expected or ""))
            for call, e in self._calls
            if not self._value(name, call)
        }
        for call, example in self._calls:
            old = results.get(tuple(map(ast.unparse, call.args[: self.room])))
            value, new = (
                _text_of(self._value(name, call)),
                _text_of(expression(example.expected or "")),
            )
            if old and value and value in new and len(new) < 200:
                start = new.index(value)
                options = (old[start:end] for end in range(start, len(old) + 1))
                if (
                    fit := next((o for o in options if new.replace(value, o) == old), None)
                ) is not None:
                    return f'"{fit}"' if re.fullmatch(r'[^"\\\n]*', fit) else repr(fit)
        return ""

    def _summary(self, name: str, default: str) -> str:
        """A person's sentence on what it does, where there is a plain one."""
        own = (
            rf"(?i)(?:(?:with|when|if) (?:the )?)?`{name}\b[^`]*`(?!.*\b(?:I|we|would|could)\b).*\."
        )
        sentences = (s for s in self._said if re.fullmatch(own, s) and len(s) <= _MAX_SUMMARY)
        pasted = (
            s for s in self._documented if re.search(rf"\b{name}\b", s) and len(s) <= _MAX_SUMMARY
        )
        summary = next(pasted, "") or next(sentences, f"Defaults to `{default}`.")
        return "Has a default." if re.search(r"\\|\"\"\"|\'{3}", summary) else summary


def _with_defaults(node: FunctionNode) -> dict[str, tuple[str, str]]:
    """The annotation and default of each optional parameter, where they need no import."""
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args][::-1]
    pairs = [*zip(positional, arguments.defaults[::-1], strict=False)][::-1]
    pairs += [(a, d) for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if d]

    def plain(part: ast.expr | None) -> str:
        is_plain = part and used_names(part) <= BUILTINS and "(" not in ast.unparse(part)[:-2]
        return ast.unparse(part) if part and is_plain else ""

    return {a.arg: (plain(a.annotation), plain(default)) for a, default in pairs}


def _prose_of(node: FunctionNode | None) -> str:
    paragraphs = ((ast.get_docstring(node) or "") if node else "").split("\n\n")
    return "\n\n".join(paragraph for paragraph in paragraphs if ">>>" not in paragraph)


def _parsed(text: str) -> list[ast.expr]:
    return [node] if (node := expression(text)) else []


def _text_of(node: ast.expr | None) -> str:
    with suppress(ValueError, TypeError):
        if node and isinstance(value := ast.literal_eval(node), str):
            return value
    return ""
