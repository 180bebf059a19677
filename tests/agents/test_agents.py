"""What the agents make of a small model's untidy answers."""

import pytest

from bot.agents import designer, programmer
from bot.agents.conversation import Brief, Conversation
from bot.budget import Budget
from bot.context.relevance import Context
from bot.errors import PromptTooLongError
from bot.progress import Silent
from bot.task import Completion, Goal, Sample, Task
from bot.transcript import Transcript


class Saying:
    def __init__(self, text, finished=True, room=10_000):
        self.sample, self.room, self.prompts = Sample(text, 1, -1.0, finished), room, []

    def complete(self, messages, *_, **__):
        if len(messages[0].content) > self.room:
            raise PromptTooLongError
        self.prompts.append(messages[0].content)
        return Completion((self.sample,), 1)


def talk(model, name="f", module="", doc="Do it.", names=("floor",)):
    task = Task(name, "m.py", Goal.IMPLEMENT, f'def {name}(n):\n    """{doc}"""')
    brief = Brief(task, Context(module, ""), module_names=frozenset(names))
    return Conversation(model, brief, Budget(600), 0, Transcript(None), Silent())


@pytest.mark.parametrize(
    ("answer", "body", "imports"),
    [
        ("return n\n\nprint(f(1))\n", "return n", ()),
        ("return n\n    # Example usage:\nThis returns n.", "return n", ()),
        ('"""Again."""\n    return n', "return n", ()),
        ("if n:\n    \treturn 1\n    return (n +", "if n:\n    return 1", ()),
        ("return '''a\nb'''", "return '''a\nb'''", ()),
        (
            "import re\n    import os\n    return re.escape(n)",
            "return re.escape(n)",
            ("import re",),
        ),
        (
            "return Counter(n), math.pi",
            "return Counter(n), math.pi",
            ("from collections import Counter", "import math"),
        ),
        ("return floor(n)", "return floor(n)", ()),
        ("# First this\n    n += 1  # one more\n    return '# é'", "n += 1\nreturn '# é'", ()),
        ("return m.floor(n), 'm.floor', m.other", "return floor(n), 'm.floor', m.other", ()),
        ("m = n\n    return m.floor", "m = n\nreturn m.floor", ()),
        (
            "from math import pow\n    return pow(n, 2)",
            "from math import pow\nreturn pow(n, 2)",
            (),
        ),
        ("from . import g\n    return g(n)", "from . import g\nreturn g(n)", ()),
    ],
)
def test_rules_repair_what_needs_no_model(answer, body, imports):
    (candidate,) = programmer.write(talk(Saying(answer)))
    assert (candidate.body, candidate.imports) == (body, imports)


@pytest.mark.parametrize("answer", ["return sqrt(n)", "from math import sqrt\n    return sqrt(n)"])
def test_an_import_stays_in_the_body_where_it_could_hide_a_star_imports_name(answer):
    (candidate,) = programmer.write(talk(Saying(answer), names={"*"}))
    assert (candidate.body, candidate.imports) == ("from math import sqrt\nreturn sqrt(n)", ())


@pytest.mark.parametrize(("doc", "lines"), [("Do it.", 1), ("Raise TypeError for text.", 3)])
def test_a_type_guard_stays_only_if_it_was_asked_for(doc, lines):
    answer = "if not isinstance(n, int):\n        raise TypeError(n)\n    return n"
    (candidate,) = programmer.write(talk(Saying(answer), doc=doc))
    assert len(candidate.body.splitlines()) == lines


def test_a_line_cut_off_by_the_token_cap_is_dropped():
    (candidate,) = programmer.write(talk(Saying("if n:\n        return 1\n    return 10", False)))
    assert candidate.body == "if n:\n    return 1"


def test_a_function_called_top_keeps_its_parameters():
    (candidate,) = programmer.write(talk(Saying("pi = 3\n    return pi * n"), "top"))
    assert candidate.imports == ()


def test_each_case_stands_alone():
    text = "1) == = 2\n    assert f(2) == 4\n    assert not f(0)\n    assert f(30) == 6"
    assert list(map(str, designer.design(talk(Saying(text, False)), 1))) == [
        *("f(2) == 4", "f(0) == False")
    ]


def test_a_case_takes_only_the_set_up_that_it_needs():
    text = """
    box = Box()
    box.put(1)
    box = Box()
    other = 5
    box.put(2)
    print(box)
    with pytest.raises(KeyError):
        box.take(3)
    """
    assert list(map(str, designer.read_cases(text))) == [
        "box = Box()\nbox.put(2)\nbox.take(3) raises KeyError"
    ]


def test_a_long_prompt_is_shortened_by_rule_or_refused():
    model = Saying("return n", room=200)
    conversation = talk(model, module="CONSTANT = 1\n" * 50)
    assert programmer.write(conversation)
    assert conversation.usage.shortened
    assert "CONSTANT" not in model.prompts[0]
    with pytest.raises(PromptTooLongError, match="Shorten its docstring"):
        programmer.write(talk(Saying("return n", room=10)))
