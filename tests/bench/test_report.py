import json
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from bot.bench.stats import chance_of_losing, interval
from bot.task import Metrics
from tests.bench.making import row, write_rows

ROWS = [
    row(
        "a",
        passed={"base": True, "plus": False},
        reference_fails=("plus",),
        domain="text",
        difficulty="hard",
        predictions=(1, 4),
        committed={"example": (2, 2), "predicted": (1, 2)},
        lines=(3, 4),
        branches=(1, 2),
        faults=(3, 4),
        metrics=Metrics(70, 2, 5, 10),
        calls=4,
        seconds=20,
    ),
    row("b", False, verdict="verified", domain="text", difficulty="easy", lines=(6, 6), seconds=30),
    row("c", verdict="unsolved", domain="time", difficulty="easy", metrics=Metrics(10, 9, 9, 9)),
    row("d", False, domain="time", difficulty="easy", seconds=100, out_of_time=True),
]


def test_the_statistics_match_known_values():
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert (chance_of_losing(9, 1), chance_of_losing(0, 0)) == (11 / 1024, 1)


def test_the_tables(bench, tmp_path):
    status, output, _ = bench("report", write_rows(tmp_path / "rows.jsonl", ROWS))

    assert status == 0
    for line in [
        "| auto | 50% (2/4; 15 to 85) | 0% (0/1; 0 to 79) | 25% (1/4) | 25% (1/4) | 50% (1/2) |",
        "| text | 50% (1/2; 9 to 91) |",
        "| easy | 33% (1/3; 6 to 79) |\n| hard | 100% (1/1; 21 to 100) |",
        "| 50% (2/4) | 0% (0/4) | 50% (2/4) | 50% (1/2; 9 to 91) | n/a | 50% (1/2; 9 to 91) |",
        "| auto | 25% (1/4) | 75% (3/4) | 50% (1/2) |",
        "| auto | 90% (9/10) | 50% (1/2) | 75% (3/4) | 70.0 | 2.0 | 5.0 | 10.0 | 25.0 |",
        "| auto | 1.0 | 100 | 0 | 40.0 | 0.0 | n/a | 80.0 | 25% (1/4) |",
        "fails the plus tests of these tasks, which still count: a.",
        "A language model wrote",
    ]:
        assert line in output
    assert "same tasks" not in output


def test_runs_are_never_added_together(bench, tmp_path):
    others = [
        row("a", strategy="direct", build="c"),
        row("a", model="tiny"),
        row("a", suite="mbpp"),
    ]
    file = write_rows(tmp_path / "rows.jsonl", [*ROWS, *others])

    output = bench("report", file)[1]
    runs = json.loads(bench("report", file, file, "--json")[1])["runs"]

    assert [run["pass_at_1"]["base"] for run in runs] == [[2, 4], [1, 1], [1, 1], [1, 1]]
    for text in ("| direct, small |", "| auto, tiny |", "not cover the same tasks", "2 versions"):
        assert text in output
    assert "MBPP is old" in output.partition("## mbpp")[2]


def test_names_stay_text(bench, tmp_path):
    name = "a | `b|c` <img src=x> @maya\n::error::\x1b[2J $x^{$"
    file = write_rows(tmp_path / "rows.jsonl", [row(1, domain=name, strategy=name), ROWS[0]])

    status, output, _ = bench("report", file, "--chart", "chart.svg")

    html = MarkdownIt("commonmark").enable("table").render(output)
    assert status == 0
    assert not any(text in html for text in ("<img", "@maya", "\x1b", "\n::"))
    assert html.count("<td>a | 'b|c' &lt;img") == 6


def test_the_chart_has_a_point_for_each_run(bench, tmp_path):
    file = write_rows(tmp_path / "rows.jsonl", [*ROWS, row("a", strategy="direct")])

    assert bench("report", file, "--chart", "chart.svg")[0] == 0

    texts = set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {"auto", "direct", "builtin", "Mean seconds for a task"} <= texts


def test_without_matplotlib_the_tables_still_come(bench, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)

    status, output, errors = bench(
        "report", write_rows(tmp_path / "rows.jsonl", ROWS), "--chart", "chart.png"
    )

    assert status == 2
    assert "### Accuracy" in output
    assert "extra `chart`" in errors


@pytest.mark.parametrize(
    ("change", "told"),
    [({"format": 2}, "format"), ({"passed": {}}, "base tests"), ({"seconds": -1}, "seconds")],
)
def test_a_bad_row_is_named(bench, tmp_path, change, told):
    bad = json.dumps(json.loads(ROWS[1].line()) | change).encode()
    (tmp_path / "rows.jsonl").write_bytes(ROWS[0].line() + bad + b"\n")

    status, _, errors = bench("report", "rows.jsonl")

    assert status == 2
    assert "rows.jsonl, line 2" in errors
    assert told in errors
