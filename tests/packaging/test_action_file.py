"""action.yml, the settings and their reference page say the same."""

import json
import re
from pathlib import Path

import yaml

from bot.model.pins import DEFAULT, PINS
from bot.settings import NAMES, Settings

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_the_inputs_are_the_settings_the_token_and_the_shard():
    assert set(ACTION["inputs"]) == {*NAMES, "github-token", "shard"}


def test_no_default_hides_a_value_in_pyproject():
    defaults = {
        name: spec["default"] for name, spec in ACTION["inputs"].items() if "default" in spec
    }

    assert defaults == {"github-token": "${{ github.token }}"}


def test_the_outputs_are_the_documented_ones():
    assert set(ACTION["outputs"]) == {"verdict", "commit", "pull-request", "report"}


def test_the_reference_page_gives_every_setting_with_its_default():
    page = (ROOT / "docs/settings.md").read_text()
    tables = [block for block in page.split("\n\n") if re.match(r"\|[^|]*\| *Default *\|", block)]
    rows = dict(re.findall(r"(?m)^\| *`([\w-]+)` *\| *(?:`([^`]*)`)?", "\n".join(tables)))
    rows.pop("github-token", None)

    defaults = (field.default for field in Settings.model_fields.values())
    assert rows == {
        name: "" if default in (None, {}) else str(default)
        for name, default in zip(NAMES, defaults, strict=True)
    }


def test_the_models_page_lists_the_catalogue():
    page = (ROOT / "docs/models.md").read_text()

    for pin in PINS.values():
        assert f"| `{pin.name}` | {pin.quantisation} | {pin.size / 1e9:.2f} GB |" in page


def test_the_image_starts_the_action_with_no_shell_and_holds_the_default_model():
    dockerfile = (ROOT / "Dockerfile").read_text()
    release = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())

    entry_point = json.loads(re.search(r"(?m)^ENTRYPOINT (.*)", dockerfile)[1])
    assert entry_point == ["/usr/local/bin/stubwright", "action"]
    assert re.search(r"(?m)^ARG MODEL=(.*)", dockerfile)[1] == release["env"]["MODEL"] == DEFAULT
