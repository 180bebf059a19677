"""A labelled pull request whose functions people wrote."""

from bot.errors import StubwrightError
from bot.github.inert import is_inert
from tests.github.world import DOUBLE, HEADER, HELPER

FEES = """\
def fee(days):
    return days * 2


def untouched(days):
    return days - 1
"""
CAPPED = FEES.replace(
    "    return days * 2", "    if days > 9:\n        return 18\n    return days * 2"
)
TESTS = """\
import pytest
from fees import fee


def test_fee():
    assert fee(2) == 4


@pytest.mark.skip(reason="@victim is away")
def test_later():
    assert fee(10) == 18
"""


def cells(status, name):
    (row,) = (line for line in status.splitlines() if line.startswith(f"| [`{name}`]"))
    return [cell.strip() for cell in row.split("|")[2:-1]]


def test_a_label_gives_figures_with_no_model_and_a_push_renews_them(world, hub):
    hub.push("main", {"fees.py": FEES, "tests/test_fees.py": TESTS})
    hub.push("feature", {"fees.py": CAPPED, "prices.py": HEADER + HELPER})
    hub.push("main", {"fees.py": FEES.replace("- 1", "- 2")})
    number = hub.open_pull("feature")
    event = hub.label(number)

    run = world.run(event)

    status = world.status(number)
    assert (run.status, run.solved, world.commits(), run.outputs["verdict"]) == (0, [], [], "")
    assert cells(status, "fee")[:4] == ["1 of 2", "1 of 2", "line 3", "1 → 2"]
    assert cells(status, "halve")[::3] == ["0%: no test loads its file", "1 (new)"]
    assert "untouched" not in status
    assert "1 test passed" in status
    assert "`tests/test_fees.py::test_later`: it `was skipped" in status
    assert cells(run.summary, "fee") == cells(status, "fee")
    assert is_inert(status.partition("<!-- figures -->\n")[2], f"{hub.url}/acme/shop")
    before = world.snapshot()
    world.run(event)
    assert world.snapshot() == before

    hub.push("feature", {"tests/test_fees.py": TESTS.replace("skip(", "xfail(")})
    world.run(hub.pushed(number))

    assert cells(world.status(number), "fee")[:3] == ["2 of 2", "2 of 2", ""]
    assert hub.head("feature")[:7] in world.status(number)
    before = world.snapshot()
    world.run(hub.pushed(number))
    assert world.snapshot() == before

    hub.push("feature", {"fees.py": FEES, "prices.py": HEADER})
    world.run(hub.pushed(number))

    assert "Figures" not in world.status(number)


def test_beside_a_stub_peoples_functions_are_measured_on_our_commit(world, hub):
    number = world.pull(HEADER + DOUBLE + HELPER)

    world.run(hub.label(number))

    status = world.status(number)
    assert "| `double` | verified" in status
    assert f"1 changed function at `{hub.head('feature')[:7]}`" in status
    assert cells(status, "halve")[:3] == ["0 of 1", "none", f"line {world.line_of('n // 2')}"]


def test_a_moved_file_is_compared_with_itself_and_a_failed_install_is_said(world, hub, monkeypatch):
    def fail(*_, **__):
        raise StubwrightError("The setup command failed.")

    monkeypatch.setattr("bot.figures.Workspace", fail)
    padding = "".join(f"RATE_{n} = {n}\n" for n in range(30))
    hub.push("main", {"fees.py": FEES + padding})
    hub.push("feature", {"fees.py": None, "charges.py": CAPPED + padding, "broken.py": "def ("})
    number = hub.open_pull("feature")

    run = world.run(hub.label(number))

    status = world.status(number)
    assert run.status == 0
    assert cells(status, "fee")[::3] == ["not measured", "1 → 2"]
    assert "untouched" not in status
    assert "The tests were not run. The setup command failed." in status
    assert "Syntax error in broken.py" in status
