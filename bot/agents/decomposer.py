"""The decomposer: splits a function into helpers, each a signature and a one-line docstring."""

import ast
import builtins
import keyword
import re
from collections.abc import Collection

from bot.agents.conversation import Conversation
from bot.agents.prose import says_no
from bot.change.cases import signature
from bot.change.indent import UNIT
from bot.change.names import free_names
from bot.task import DefineFunction, Goal, Task

MAX_HELPERS = 2
_MAX_TOKENS = 96
_GRAMMAR = r"""
root ::= helper ("\n" "\n"? "def" helper)? "```"
helper ::= " " name "(" name (", " name)* "):\n    \"\"\"" [A-Z] ("\""? [^\n"\\])+ "\"\"\"\n"
name ::= [a-z] [a-z0-9_]*
"""
_HELPER = re.compile(r'(?m)^def ([a-z]\w*)\((.*)\)[^()\n]*:\n\s+"""\s*(.+?)(?:"""|\n)')


def is_simple(talk: Conversation) -> bool:
    """Whether the function needs no helpers."""
    return not says_no(talk, "decomposer", "weighing a helper", weighing=True)


def split(talk: Conversation, taken: Collection[str]) -> list[Task]:
    """Plain functions, under names that hide nothing in `taken` and no built-in."""
    samples = talk.held_to(_GRAMMAR).ask(
        "decomposer",
        "```python\n# Helpers\ndef",
        doing="splitting it into helpers",
        n=1,
        temperature=0.0,
        max_tokens=_MAX_TOKENS,
        stop="```",
        weighing=False,
    )
    helpers: dict[str, Task] = {}
    typed = _typed_parameters(talk)
    for name, listed, summary in _HELPER.findall("".join(f"def{s.text}" for s in samples)):
        parameters = _parameters(listed)
        summary = re.sub(r'["\\]', "'", summary)
        free = name not in taken and not hasattr(builtins, name)
        if free and parameters and _are_names([name, *parameters]) and summary.isprintable():
            shown = ", ".join(typed.get(parameter, parameter) for parameter in parameters)
            definition = f'def {name}({shown}):\n{UNIT}"""{summary.strip()}"""'
            task = Task(name, talk.task.path, Goal.IMPLEMENT, definition, scaffold=DefineFunction())
            helpers.setdefault(name, task)
    return list(helpers.values())[:MAX_HELPERS]


def _parameters(listed: str) -> list[str]:
    """Names alone: an annotation or a default could need a name that the module lacks."""
    flat = re.sub(r"\[.*?\]+", "", listed)
    names = [re.split("[:=]", part)[0].strip() for part in flat.split(",")]
    return [name for name in names if name not in ("", "self", "cls")]


def _typed_parameters(talk: Conversation) -> dict[str, str]:
    """The parent's annotations. Without them, a helper's writer has to guess what it is given."""
    arguments = signature(talk.task).args
    return {
        argument.arg: ast.unparse(argument)
        for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
        if argument.annotation
        and free_names(ast.unparse(argument.annotation)) <= talk.brief.module_names
    }


def _are_names(names: list[str]) -> bool:
    usable = (n.isascii() and n.isidentifier() and not keyword.iskeyword(n) for n in names)
    return all(usable) and len(set(names)) == len(names)
