"""A model that answers from a script."""

import re
import textwrap

from bot.task import Completion, Sample


class ScriptedModel:
    """`bodies` are the programmer's answers for each function, in turn; the last one repeats.

    `cases` are the test designer's: comparisons, or whole statements when they span lines.
    `raw` bodies are passed on as they are, after the prefilled indentation.
    """

    name = "scripted"

    def __init__(self, bodies=None, cases=None, lines=None, raw=False):
        self.bodies = {name.rpartition(".")[2]: list(v) for name, v in (bodies or {}).items()}
        self.cases = {name.rpartition(".")[2]: v for name, v in (cases or {}).items()}
        # The editor's: a faulty line and its correction, or "a line …" and what follows that.
        self.lines = lines or {}
        self.raw = raw
        self.prompts = []
        self.opened = 0

    def open(self, spec, progress):
        self.opened += 1
        return self

    def close(self):
        pass

    def complete(self, messages, prefill="", n=1, stop=None, **options):
        prompt = "\n".join(message.content for message in messages)
        self.prompts.append(f"{prompt}\n{prefill}")
        name = re.findall(r"(?:Implement|Fix|Write tests for) `(\w+)`", prompt)[-1]
        if "Write tests for" in prompt:
            texts, stop = [self._tests(name, prefill)], None  # all of them in one sample
        elif prefill.startswith("The bug"):
            blamed = prefill.split("\n")[2]
            texts = [self.lines.get(blamed, "")] if blamed else list(self.lines)
        elif prefill == "### ":  # the patcher's whole answer is the entry "###"
            texts = [self.lines.get("###", "").removeprefix(prefill)]
        elif prefill.startswith("The corrected code"):
            texts = [self.lines.get(prefill.split("\n")[-2].strip() + " …", "")]
        else:
            texts = [self._body(name, prefill) for _ in range(n)]
        texts = [re.split(stop, text)[0] if stop else text for text in texts]
        samples = tuple(Sample(text, len(text.split()), -0.5, True) for text in texts)
        return Completion(samples, len(prompt.split()))

    def _body(self, name, prefill):
        script = self.bodies.get(name)
        last = prefill.rpartition("\n")[2]
        if not script or last.strip():  # a script cannot follow a forced opening
            return "?"
        body = script.pop(0) if len(script) > 1 else script[0]
        return body if self.raw else textwrap.indent(body, last).removeprefix(last)

    def _tests(self, name, prefill):
        cases = [case if "\n" in case else f"assert {case}" for case in self.cases.get(name, [])]
        text = textwrap.indent("\n".join(cases), "    ") + "\n"
        last = prefill.rpartition("\n")[2]
        return text.removeprefix(last) if text.startswith(last) else f"?\n{text}"
