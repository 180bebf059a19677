"""Reading the roles' answers, also from a server that ignores the grammar."""

import pytest

from bot.agents import analyst, assessor, critic, decomposer, planner
from bot.agents.conversation import Brief, Conversation
from bot.budget import Budget
from bot.context.relevance import Context
from bot.progress import Silent
from bot.task import Candidate, Goal, Task
from bot.transcript import Transcript
from tests.search.cast import Cast


def talk(**script):
    task = Task(
        "scale",
        "m.py",
        Goal.IMPLEMENT,
        'def scale(x: int, y: Inner):\n    """Multiply by three."""',
    )
    model = Cast(**{role: [answer] for role, answer in script.items()})
    return Conversation(model, Brief(task, Context()), Budget(600), 0, Transcript(None), Silent())


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (" 10/10", 10),
        (" **7** out of 10", 7),
        (" 0", 0),
        (" 85", None),
        (" good", None),
        ("", None),
    ],
)
def test_a_score(answer, score):
    assert assessor.score(talk(score=answer)) == score


@pytest.mark.parametrize(
    ("answer", "objects"), [(" No", True), (" **no**", True), (" Nothing", False), ("", False)]
)
def test_only_a_plain_no_is_an_objection(answer, objects):
    assert critic.objects(talk(approve=answer), Candidate("return x")) is objects


def test_pruning_never_leaves_nothing():
    assert assessor.prune(talk(marks=" no"), ["first", "second"]) == ["first"]
    assert assessor.prune(talk(marks=" Well, hard to say"), ["a", "b"]) == ["a", "b"]


def test_a_plan_keeps_its_first_steps_and_no_chatter():
    answer = " One.\n   - aside\n\n2. Two.\n3. Three.\n4. Four.\n5. Five.\nHope it helps!"
    assert planner.plan(talk(plan=answer)) == ["Plan:\n1. One.\n2. Two.\n3. Three.\n4. Four."]
    assert planner.plan(talk(plan="")) == []


def test_a_note_is_one_short_line():
    assert analyst.analyse(talk(intent=" \n"), "intent") == ""
    note = analyst.analyse(talk(intent=" go\non," * 500), "intent")
    assert note.startswith("The function must go on, go on")
    assert len(note) < 350


@pytest.mark.parametrize(
    ("heading", "read"),
    [
        ("part(self, a: dict[str, int], b=2) -> List[int]", "part(a, b)"),
        ("part(x, y)", "part(x: int, y)"),  # the module has no `Inner`
        ("scale(a)", None),
        ("sum(a)", None),
        ("while(a)", None),
        ("part(a, a)", None),
        ("part(a, lambda)", None),
        ("part(*a)", None),
        ("part(self)", None),
    ],
)
def test_a_helper_needs_a_free_name_and_plain_parameters(heading, read):
    helpers = decomposer.split(
        talk(split=f' {heading}:\n    """Do it."""\n    return 1'), {"scale"}
    )
    expected = [f'def {read}:\n    """Do it."""'] if read else []
    assert [helper.definition for helper in helpers] == expected


def test_a_helpers_summary_cannot_leave_its_docstring():
    (helper,) = decomposer.split(talk(split=' part(a):\n    """Add "!" or \\"""\nboom()'), ())
    assert helper.definition == 'def part(a):\n    """Add \'!\' or \'"""'
