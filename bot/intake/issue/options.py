"""A parameter that an issue's words ask for, though its examples do not pass it."""

import ast
import re
from collections.abc import Sequence

from bot.intake.definition import node_of
from bot.intake.examples import phrases
from bot.intake.issue.document import Issue
from bot.intake.issue.place import NewCodeError
from bot.intake.issue.purpose import parameter_wishes
from bot.intake.syntax import bracket_end, expression, used_names
from bot.intake.text import blocks
from bot.task import AddParameters, Task

_MAX_CALLS = 50
_SENTENCE_END = re.compile(r"[.!?]\s|\n(?= {0,8}(?:\n|```|~~~))")


class Options:
    def __init__(self, issue: Issue, task: Task) -> None:
        self._issue = issue
        is_constructor = task.short_name == "__init__"
        self._called = task.owner.rpartition(".")[2] if is_constructor else task.short_name
        node = None if task.is_statement else node_of(task.definition)
        old = [a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)] if node else []
        self._wishes = parameter_wishes(issue, old) if node else []
        self.words = {word for wish in self._wishes for word in re.findall(r"\w+", wish.sentence)}
        passed = re.findall(r"[(,] ?(\w+)=", issue.text)
        named = [wish.name for wish in self._wishes if wish.name]
        self._name = next((n for n in (*named, *passed) if n in self.words and n not in old), "")

    def is_meant(self, others: Sequence[str]) -> bool:
        """Whether the parameter is for this function, and not for one of the `others`."""
        return any(not others or self._called in wish.sentence for wish in self._wishes)

    def question(self, unreadable: Sequence[str]) -> NewCodeError:
        called, name = self._called, self._name
        if not name:
            return NewCodeError(
                f"What should the new parameter of `{called}` be called? Please give one call that "
                f"passes it by name, with its result, in the form `{called}(…, name=…) == …`."
            )
        asked = f"What should `{called}` do with `{name}`?"
        for text in [text for text in unreadable if f"{name}=" in text][:1]:
            asked = f"I could not read `{text.replace('`', '')}`. What is that in Python?"
        return NewCodeError(
            f"{asked} Please give one call that passes `{name}`, in the form "
            f"`{called}(…, {name}=…) == …` or `{called}(…, {name}=…) raises ValueError`."
        )

    def passed_where_meant(self, text: str) -> str:
        """Pass `short=True` in the calls that "a `short=True` option, which gives:" leads to."""
        name = self._name
        said = re.search(rf"`({name} ?= ?([^`\n]{{1,80}}))`", text) if name else None
        value = expression(said[2]) if said else None
        if not said or not value or used_names(value) or re.search(rf"[(,] ?{name} ?=", text):
            return text
        end = _SENTENCE_END.search(text, said.end())
        stop = end.start() if end else len(text)
        sentence = _SENTENCE_END.split(text[max(0, said.start() - 300) : said.start()])[-1]
        sentence += text[said.start() : stop]
        is_default = said[2] in ("False", "None") or re.search(
            r"(?i)default|optional|without", sentence
        )
        if is_default or phrases.OBSERVING.search(sentence):
            return text
        if sentence.rstrip().endswith(":"):
            stop = _end_of_next_block(text, stop)
        return text[: said.end()] + self._passing(text[said.end() : stop], said[1]) + text[stop:]

    def before_the_name(self, task: Task, text: str) -> str:
        """The text that asks for the parameter before it has a name. Its calls may mean it."""
        if not isinstance(task.scaffold, AddParameters):
            return ""
        names = "|".join(parameter.name for parameter in task.scaffold.parameters)
        named = re.search(rf"(?m)^.*\b(?:{names})\b", f"{self._issue.title}\n{text}")
        early = text[: max(0, named.start() - len(self._issue.title) - 1)] if named else ""
        said = " ".join(f"{self._issue.title} {early}".split())
        return early if any(not w.name and w.sentence in said for w in self._wishes) else ""

    def _passing(self, text: str, argument: str) -> str:
        calls = list(re.finditer(rf"\b{re.escape(self._called)}\(", text))[:_MAX_CALLS]
        for call in reversed(calls):
            end = bracket_end(text, call.end() - 1)
            if end and text[call.end() : end - 1].strip():
                text = f"{text[: end - 1].rstrip(', ')}, {argument}{text[end - 1 :]}"
        return text


def _end_of_next_block(text: str, start: int) -> int:
    following = blocks(text[start:])
    lines = text[start:].split("\n")[: following[0].lines.stop if following else 0]
    return start + len("\n".join(lines))
