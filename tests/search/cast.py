"""A scripted model that plays every role, and a small function for it to write."""

import re
import textwrap
from dataclasses import dataclass, replace

from bot import intake, pipeline
from bot.change.write import write_changes
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Caution, Completion, Concern, Sample

STUB = '''
def scale(x):
    """Multiply by three.

    >>> scale(2)
    6
    >>> scale(5)
    15
    """
    raise NotImplementedError
'''
RIGHT = "return x * 3"

# Each role's instruction, which ends its prompt, and what it says when the script is silent.
ROLES = {
    "tests": ("Write tests for", ""),
    "repair": ("Fix `", "?"),
    "write": ("Implement `", "?"),
    "plan": ("Plan `", " Read it.\n2. Return it.\n"),
    "marks": ("Assess the", " yes\nrelevant: yes\nconcise: yes\nfits the context: yes"),
    "score": ("Score this", " 9/10"),
    "advice": ("How should", " multiply."),
    "approve": ("Is this", " yes"),
    "diagnose": ("Why is", " it adds."),
    "simple": ("Can `", " yes"),
    "split": ("Split `", ""),
    "intent": ("What is `", " triple it."),
    "requirements": ("What must hold", " be a number."),
    "architecture": ("Which algorithm", " use arithmetic."),
    "edges": ("Which edge", " zero and below."),
    "reasoning": ("Think step", " take x."),
}


def wrong(count):
    """Different bodies that fail both examples."""
    return [f"return x + {100 + n}" for n in range(count)]


@dataclass
class Call:
    role: str
    prompt: str
    options: dict


class Cast:
    """Each role gives its script's answers in turn, one a sample; the last one repeats."""

    def __init__(self, name="scripted", **script):
        self.name = name
        self.script = {role: list(answers) for role, answers in script.items()}
        self.calls = []
        self.closed = False

    @property
    def roles(self):
        return " ".join(call.role for call in self.calls)

    def prompts(self, role):
        return [call.prompt for call in self.calls if call.role == role]

    def complete(self, messages, prefill="", n=1, **options):
        prompt = messages[-1].content
        role = max(ROLES, key=lambda role: prompt.rfind(ROLES[role][0]))
        default = ROLES[role][1]
        if "This code works" in prompt:
            role = "optimise"
        self.calls.append(Call(role, prompt, options))
        answers = self.script.get(role, [default])
        texts = [answers.pop(0) if len(answers) > 1 else answers[0] for _ in range(n)]
        last = prefill.rpartition("\n")[2]
        if role in ("write", "repair", "optimise", "tests"):
            margin = re.match(" *", last)[0]
            texts = [textwrap.indent(text, margin).removeprefix(last) for text in texts]
        return Completion(tuple(Sample(text, 1, -0.5, True) for text in texts), 1)

    def close(self):
        self.closed = True


def fill(
    project,
    strategy,
    model,
    source=STUB,
    *,
    issue=None,
    words=None,
    others=(),
    clock=None,
    **settings,
):
    """The one outcome, with the changes written. `others` are models known by their names.

    An `issue` is first reproduced; `words` go straight to the strategy, as a comment's do.
    """
    project.write("m.py", source)
    if issue:
        request = project.issue(*issue)
    else:
        request = project.worded(*words) if words else intake.scan(project.root)
    named = {other.name: other for other in others}
    result = pipeline.run(
        project.root,
        request,
        Settings(strategy=strategy, **settings),
        Silent(),
        open_model=lambda spec, progress: model if spec == "auto" else named[spec],
        clock=clock,
    )
    write_changes(project.root, result.changes)
    (outcome,) = result.outcomes
    notices = (Caution(Concern.DOUBT, text) for text in result.notices)
    return replace(outcome, cautions=(*outcome.cautions, *notices))


def bodies(outcome):
    return [candidate.body for candidate in outcome.proposal.candidates]
