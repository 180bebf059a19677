"""Rules for string literals: formats, and regular expressions."""

import ast
import re
from collections.abc import Iterator

from bot.agents.patterns.setting import Kind, Setting

_FIELD = re.compile(r"(?<!\{)\{([^{}:!]*)(![rsa])?(:[^{}]*)?\}")
_PERCENT = re.compile(r"%[\d.]*[dsfrgi]")
_SPECS = ("", ":02d", ":03d", ":04d", ":.0f", ":.1f", ":.2f", ":g", ":,", "!r")
_PERCENTS = ("%s", "%d", "%02d", "%.1f", "%.2f", "%r", "%g")
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dwsb.]|\[[^\]]+\][*+?{]|\(\?|^\W*\^|\$\W*$")
_CLASS = re.compile(r"(?<!\\)\[\^?(?:\\.|[^\]\\])+\]")
_REPEAT = re.compile(r"(?<![\\(])(?:[*+]\??|\?|\{(\d+)(?:,(\d*))?\})")
_SHORTHAND = re.compile(r"(?<!\\)\\[dw]")
_MAX_SIGNS = 4


def edits(setting: Setting, node: ast.expr) -> Iterator[tuple[Kind, str]]:
    text = setting.code.source(node)
    found = _of_pattern(setting, text) if _LOOKS_LIKE_A_PATTERN.search(text) else _of_format(text)
    for kind, start, end, new in found:
        yield kind, setting.code.retyped(node, text[:start] + new + text[end:])
    if isinstance(node, ast.Constant) and re.search(r"\{[a-z_][\w.]*\}", text):
        yield Kind.SLIP, setting.code.retyped(node, re.sub(r"(?m)^(\s*)(?=['\"])", r"\1f", text))


def _of_format(text: str) -> Iterator[tuple[Kind, int, int, str]]:
    for field in _FIELD.finditer(text):
        forms = [f"{{{field[1]}{spec}}}" for spec in _SPECS]
        forms += [
            f"{{{f}({field[1]}){field[3] or ''}}}" for f in ("int", "round", "abs") if field[1]
        ]
        yield from ((Kind.SLIP, *field.span(), form) for form in forms)
    for field in _PERCENT.finditer(text):
        yield from ((Kind.SLIP, *field.span(), form) for form in _PERCENTS)


def _of_pattern(setting: Setting, text: str) -> Iterator[tuple[Kind, int, int, str]]:
    given = "".join(value for value in setting.given if isinstance(value, str))
    signs = list(dict.fromkeys(re.findall(r"[^\sA-Za-z\d'\"\\\]^]", given)))[:_MAX_SIGNS]
    signs += ["A-Z"] * any(map(str.isupper, given)) + ["0-9"] * any(map(str.isdigit, given))
    classes = list(_CLASS.finditer(text))
    for found in classes:
        for sign in (sign for sign in signs if sign not in found[0]):
            at = found.end() - 1 - (found[0].endswith("-]") and sign != "-")
            yield Kind.BLIND, at, at, sign
    for found in _REPEAT.finditer(text):
        if not any(c.start() < found.start() < c.end() for c in classes):
            yield from ((Kind.BLIND, *found.span(), new) for new in _repeats(found))
    for found in _SHORTHAND.finditer(text):
        if not any(c.start() < found.start() < c.end() for c in classes):
            yield from ((Kind.BLIND, *found.span(), f"[{found[0]}{sign}]") for sign in signs)
    if end := re.search(r"(\$?)(['\"]+)$", text):
        yield Kind.SLIP, *end.span(1), r"\Z" if end[1] else "$"


def _repeats(found: re.Match[str]) -> list[str]:
    if not found[1]:
        others = {"*": ["+", "*?"], "+": ["*", "+?"], "?": ["", "*"], "+?": ["*?", "+"]}
        return others.get(found[0], ["*", "+?"])
    least, most = int(found[1]), found[1] if found[2] is None else found[2]
    lower = [f"{{{least + step},{most}}}" for step in (-1, 1) if least + step >= 0]
    return lower + ([f"{{{least},{int(most) + 1}}}", f"{{{least},}}"] if most else [])
