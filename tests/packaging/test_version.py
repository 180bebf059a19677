import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_workflow_that_we_hand_out_names_the_tag_that_a_release_moves():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("bot/github/templates/*.yml")]

    named = {
        (p.name, tag) for p in pages for tag in re.findall(r"/stubwright@(v\d+)", p.read_text())
    }

    assert {name for name, _ in named} >= {"README.md", "workflow.yml", "benchmark.yml"}
    assert {tag for _, tag in named} == {f"v{version.partition('.')[0]}"}
