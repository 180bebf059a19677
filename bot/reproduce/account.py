"""A finding in the words that a maintainer reads."""

import ast
from collections.abc import Sequence

from bot.change.cases import expression, split_setup
from bot.change.indent import indent
from bot.reproduce.finding import Failure, Finding
from bot.task import Example, Reproduction, Suspect
from bot.testgen.testfile import assertion

_SHOWN = 400  # characters of a result or a quotation


def account(finding: Finding, suspects: Sequence[Suspect], seconds: float) -> Reproduction:
    shown = finding.shown
    if shown is None:
        last = finding.last
        code, observed = (_code(last.example), _observed(last)) if last else ("", "")
        return Reproduction(False, code, observed, remark=finding.remark, seconds=seconds)
    return Reproduction(
        True,
        _code(shown.example),
        _observed(shown),
        _expected(shown) if finding.failing else None,
        _cut(shown.quote),
        _test(shown.example) if finding.failing else "",
        tuple(suspects),
        shown.doubt,
        seconds,
    )


def _code(example: Example) -> str:
    return f"{example.setup}\n{example.call}".strip()


def _observed(found: Failure) -> str:
    return _cut(found.record.got)


def _expected(found: Failure) -> str:
    example = found.example
    if found.record.loops and not example.has_result:
        return "finish"
    if example.raises:
        return "raise an error" if example.raises == "Exception" else f"raise {example.raises}"
    return _cut(f"return {example.expected}") if example.expected else "not raise an error"


def _test(example: Example) -> str:
    imports, rest = split_setup(example)
    head = [*["import pytest"] * bool(example.raises), *map(ast.unparse, imports)]
    body = "\n".join([*map(ast.unparse, rest), assertion(example)])
    awaits = any(isinstance(node, ast.Await) for node in ast.walk(expression(example.call)))
    test = f"{'async ' * awaits}def test_report():\n{indent(body)}"
    return "\n\n\n".join(filter(None, ["\n".join(dict.fromkeys(head)), test]))


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
