"""Who is asked what, and when each strategy stops."""

from functools import partial

import pytest

from bot import intake, pipeline
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Verdict
from tests.search.cast import RIGHT, STUB, Cast, bodies, fill, wrong

NO_EXAMPLE = 'def scale(x):\n    """Multiply by three."""\n    raise NotImplementedError\n'
TANGLED = "".join(f"if x == {-n}:\n    x = abs(x)\n" for n in range(1, 12)) + "return x + 100"
POOR = " yes\nrelevant: no\nconcise: yes\nfits the context: yes"
GOOD = POOR.replace("no", "yes")
PLANNING = "intent requirements architecture plan score"


def test_direct_asks_once_and_keeps_its_wrong_answer_for_scoring(project):
    model = Cast(write=["return x + nowhere", RIGHT], repair=[RIGHT])
    outcome = fill(project, "direct", model)
    assert (model.roles, model.calls[0].options["temperature"]) == ("write", 0)
    assert (outcome.verdict, outcome.attempt) == (Verdict.UNSOLVED, None)
    assert (outcome.calls, outcome.out_of_time) == (1, False)
    assert outcome.best.code.endswith("    return x + nowhere")


def test_direct_is_unsolved_without_an_example(project):
    outcome = fill(project, "direct", Cast(write=[RIGHT]), NO_EXAMPLE)
    assert (outcome.verdict, outcome.kept) == (Verdict.UNSOLVED, False)
    assert RIGHT in outcome.best.code


def test_agentcoder_repairs_from_a_test_whose_designer_saw_no_code(project):
    model = Cast(tests=["assert scale(-1) == -3"], write=["return abs(x) * 3"], repair=[RIGHT])
    outcome = fill(project, "agentcoder", model)
    assert model.roles == "tests plan write repair"
    assert "Read it." in model.prompts("write")[0]
    assert "Wanted: scale(-1) == -3\nBut it returned 3" in model.prompts("repair")[0]
    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.VERIFIED, RIGHT)


def test_agentcoder_stops_after_five_rounds(project):
    model = Cast(write=["return -x"], repair=wrong(9))
    assert len(bodies(fill(project, "agentcoder", model))) == 6
    assert model.roles == "tests plan write" + " repair" * 5


def test_agentcoder_does_not_trade_an_example_for_a_wrong_prediction(project):
    model = Cast(tests=["assert scale(1) == 101"], write=[RIGHT], repair=wrong(1))
    outcome = fill(project, "agentcoder", model)
    assert model.roles == "tests plan write repair repair"  # the second repeats the first
    assert (outcome.verdict, bodies(outcome)) == (Verdict.VERIFIED, [RIGHT, *wrong(1)])


def test_codecor_prunes_plans_tests_code_and_advice(project):
    model = Cast(
        plan=[" Dawdle.\n2. Stop.", " Triple.\n2. Stop.", " Wander.\n2. Stop."],
        marks=[POOR, GOOD, POOR, POOR, GOOD],
        tests=["assert scale(1) == 3\nassert scale(nowhere) == 0", "assert scale(open('f')) == 1"],
        write=["return (", "return x + 100"],
        advice=[" give up.", " multiply."],
        repair=[RIGHT],
    )
    outcome = fill(project, "codecor", model)
    assert model.roles == "plan marks marks marks tests write advice marks marks repair"
    for prompt in model.prompts("tests") + model.prompts("write"):
        assert "Triple." in prompt
        assert "Dawdle." not in prompt
    assert "multiply." in model.prompts("repair")[0]
    assert "give up." not in model.prompts("repair")[0]
    assert [str(case) for case in outcome.proposal.cases] == ["scale(1) == 3"]
    assert bodies(outcome) == [RIGHT, "return x + 100"]


def test_codecor_stops_when_the_failures_repeat(project):
    model = Cast(write=["return -x"], repair=wrong(9))
    outcome = fill(project, "codecor", model)
    assert model.roles.count("repair") == 1
    assert bodies(outcome)[0] == "return -x"  # as bad as the others, with fewer repairs


def test_codecor_repairs_three_times_and_ranks_by_tests_passed(project):
    tests = "\n".join(f"assert scale({x}) == {3 * x}" for x in (10, 20, 30, 40, 50))
    capped = [f"return min(x, {cap}) * 3" for cap in (10, 30, 20, 40)]
    repairs = [body for body in capped for _ in range(2)]
    model = Cast(tests=[tests], write=["return min(x, 9) * 3"], repair=repairs)
    outcome = fill(project, "codecor", model)
    assert model.roles.count("repair") == 3
    assert bodies(outcome) == [capped[1], capped[2], capped[0], "return min(x, 9) * 3"]


def test_adacoder_mends_by_rule_without_a_plan(project):
    model = Cast(write=["return math.prod([x, 3])\nprint(scale(1"])
    outcome = fill(project, "adacoder", model)
    assert (model.roles, outcome.verdict) == ("write", Verdict.VERIFIED)
    assert "import math" in project.read("m.py")


def test_adacoder_plans_from_the_error_alone_for_five_rounds(project):
    model = Cast(write=wrong(9))
    fill(project, "adacoder", model)
    assert model.roles == "write" + " plan write" * 5
    assert "Wanted: scale(2) == 6\nBut it returned 102" in model.prompts("plan")[0]
    assert "Read it." in model.prompts("write")[1]
    assert not any("x + 10" in call.prompt for call in model.calls)


def test_guided_builds_a_tree_from_the_leaves_up_inside_the_body(project):
    model = Cast(
        split=[
            ' triple(n):\n    """Three times."""\ndef spare(n):\n    """Not needed."""',
            ' twice(n):\n    """Two times."""',
        ],
        simple=[" no", " yes"],
        tests=["assert twice(4) == 8", "assert triple(1) == 3", "assert spare(1) == 1"],
        write=["return n + 2", "return twice(n) + n", "return n", "return triple(x)"],
        repair=["return math.prod([n, 2])"],
    )
    outcome = fill(project, "guided", model)
    assert model.roles == (
        "split simple split tests write repair tests write simple tests write write"
    )
    leaf, middle, _, root = model.prompts("write")
    assert "scale" not in leaf + middle
    assert ("Two times." in middle, "math.prod" in middle) == (True, False)
    assert ("Three times." in root, "twice" in root) == (True, False)
    assert outcome.verdict is Verdict.VERIFIED
    text = project.read("m.py")
    assert [line for line in text.splitlines() if "def " in line or "import " in line] == [
        "import math",
        "def scale(x):",
        "    def triple(n):",
        "        def twice(n):",
    ]
    assert project.pytest().returncode == 0


def test_guided_leaves_out_a_helper_that_cannot_run(project):
    model = Cast(
        split=[' triple(n):\n    """Three times."""'],
        write=["return nowhere(n)", RIGHT],
        repair=["return elsewhere(n)"],
    )
    assert bodies(fill(project, "guided", model)) == [RIGHT]
    assert "triple" not in model.prompts("write")[-1]


def test_single_agent_refines_three_times_with_radons_remark(project):
    model = Cast(write=[TANGLED], repair=wrong(9))
    fill(project, "single-agent", model)
    assert model.roles == "intent edges plan write repair repair repair"
    assert all(note in model.prompts("write")[0] for note in ("triple it.", "zero and", "Read it."))
    remarks = ["complexity is 12" in prompt for prompt in model.prompts("repair")]
    assert remarks == [True, False, False]


def test_single_agent_does_not_refine_for_quality_alone(project):
    model = Cast(write=[TANGLED.replace("+ 100", "* 3")])
    assert fill(project, "single-agent", model).verdict is Verdict.VERIFIED
    assert "repair" not in model.roles


@pytest.mark.parametrize(
    ("scores", "followed"),
    [([" 8/10"], 0), ([" 7/10", " 10/10"], 1), ([" 3/10", " 7/10", " 5/10"], 1), (["Fine!"], 0)],
)
def test_the_planners_gate_allows_two_replans_and_keeps_the_best(project, scores, followed):
    model = Cast(score=scores, plan=[f" Way {n}.\n2. Stop." for n in range(9)], write=["return -x"])
    fill(project, "planner-coder-critic", model)
    replans = " architecture plan score" * (len(scores) - 1)
    assert model.roles.startswith(f"{PLANNING}{replans} edges reasoning write ")
    assert f"Way {followed}." in model.prompts("write")[0]
    assert model.prompts("write")[0].count("Way") == 1


def test_the_critic_gets_three_iterations_and_cannot_approve_a_failure(project):
    model = Cast(write=["return -x"], repair=wrong(9))
    fill(project, "planner-coder-critic", model)
    again = " diagnose advice reasoning repair"
    assert model.roles == f"{PLANNING} edges reasoning write{again * 2}"
    assert "because it adds. To fix the code, multiply." in model.prompts("repair")[0]


@pytest.mark.parametrize(("optimised", "chosen"), [("return 3 * x",) * 2, ("return -x", RIGHT)])
def test_the_coder_keeps_an_optimisation_only_if_it_does_as_well(project, optimised, chosen):
    model = Cast(write=[RIGHT], optimise=[optimised])
    assert bodies(fill(project, "planner-coder-critic", model))[0] == chosen
    assert model.roles.endswith("write optimise approve")


def test_another_model_can_be_the_critic_and_send_passing_code_back(project):
    model = Cast(write=["return abs(x) * 3"], repair=[RIGHT])
    critic = Cast("stern", approve=[" No", " yes"])
    outcome = fill(project, "planner-coder-critic", model, others=[critic], critic_model="stern")
    assert (critic.roles, critic.closed) == ("approve diagnose advice approve", True)
    assert bodies(outcome) == [RIGHT, "return abs(x) * 3"]
    assert outcome.calls == len(model.calls) + len(critic.calls)
    assert "The critic's model is stern." in outcome.warnings


def test_no_other_strategy_opens_the_critics_model(project):
    outcome = fill(project, "direct", Cast(write=[RIGHT]), STUB, critic_model="missing")
    assert outcome.verdict is Verdict.VERIFIED


def test_judging_again_keeps_the_costs_and_the_critics_name(project):
    project.write("m.py", STUB)
    settings = Settings(strategy="planner-coder-critic", critic_model="stern")
    run = partial(pipeline.run, project.root, intake.scan(project.root), settings, Silent())
    first = run(open_model=lambda spec, progress: Cast(spec, write=[RIGHT]))
    again = run(earlier=first)
    assert again.notices == first.notices == ("The critic's model is stern.",)
    assert again.outcomes[0].calls == first.outcomes[0].calls == 10
