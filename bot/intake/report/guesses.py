"""Calls that a report without code may mean. Running shows whether one does what it tells of."""

import re
from collections.abc import Iterator, Sequence

from bot.intake.project import Project
from bot.intake.syntax import STRING, literal
from bot.task import Passage, Step

_MAX_FUNCTIONS = 2
_MAX_INPUTS = 6
_QUOTED = re.compile(rf"`+([^`\n]+)`+|(?<!\w)({STRING})(?!\w)")


def guesses(project: Project, passages: Sequence[Passage]) -> Iterator[Step]:
    """Each function that the words name, on each value that they quote."""
    first = [passage for passage in passages if not passage.is_later]
    said = " ".join(passage.text for passage in first if passage.kind == "sentence")
    named = [name for name in dict.fromkeys(re.findall(r"\w+", said)) if _is_public(project, name)]
    namesakes = (name for name in sorted(project.module_names) if _is_public(project, name))
    functions = named or list(namesakes)
    values = list(dict.fromkeys(_values(first, functions)))[:_MAX_INPUTS]
    for function in functions[:_MAX_FUNCTIONS] if len(values) > 1 else ():
        for value in values:
            yield Step(value=f"{function}({value})", is_inline=True, is_guess=True)


def _is_public(project: Project, name: str) -> bool:
    return name[0] != "_" and any(source.find(name) for source in project.defining("def", name))


def _values(passages: Sequence[Passage], functions: Sequence[str]) -> Iterator[str]:
    for passage in passages:
        quoted = [found[1] or found[2] for found in _QUOTED.finditer(passage.text)]
        for text in [passage.text] if passage.kind == "output" else quoted:
            if text.removesuffix("()").rpartition(".")[2] not in functions:
                yield literal(text) or repr(text)
