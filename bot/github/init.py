"""`stubwright init`: write the workflow and the issue form."""

import re
from importlib.resources import files
from pathlib import Path

from bot.errors import StubwrightError
from bot.settings import load_settings
from bot.source import read_file

_TEMPLATES = {
    ".github/workflows/stubwright.yml": "workflow.yml",
    ".github/ISSUE_TEMPLATE/function.yml": "issue-form.yml",
}
_BENCHMARK = {".github/workflows/stubwright-benchmark.yml": "benchmark.yml"}
_OWNER_STEP = "In the workflow, replace OWNER with the account that hosts your copy of Stubwright."
_BENCHMARK_STEPS = (
    "Commit it to the default branch, and start it once from the Actions tab.",
    "Merge the baseline that it proposes. For that pull request, tick 'Allow GitHub Actions\n"
    "     to create and approve pull requests' under Settings > Actions > General.",
)
_NEXT_STEPS = (
    "Commit both files to the default branch, and create a label named {label}.",
    "For issues, tick 'Allow GitHub Actions to create and approve pull requests' under\n"
    "     Settings > Actions > General.",
)
_ACCOUNT = r"(?!OWNER(?![\w-]))[A-Za-z0-9][A-Za-z0-9_-]{0,38}"  # an enterprise's users have a `_`


def write_templates(root: Path, *, benchmark: bool = False, owner: str | None = None) -> list[str]:
    """Returns the lines to print. A file that exists is never changed."""
    if owner is not None and not re.fullmatch(_ACCOUNT, owner):
        raise StubwrightError(
            f"--owner is {owner[:80]!r}. Give only the name of the GitHub account that hosts your "
            "copy of Stubwright: acme for github.com/acme/stubwright. It has up to 39 letters, "
            "digits, hyphens and underscores."
        )
    templates = _BENCHMARK if benchmark else _TEMPLATES
    present = {path: read_file(root, path) for path in templates}  # refuses links, before writing
    label = " ".join(load_settings(read_file(root, "pyproject.toml"), {}).label.split())
    lines = []
    for path, name in templates.items():
        if (data := present[path]) is None:
            _create(root, path, _filled(name, label, owner).encode())
            lines.append(f"Wrote {path}")
            continue
        text = data.decode("utf-8-sig", "replace")
        if text.splitlines() == _filled(name, label, owner or _owner_in(text)).splitlines():
            lines.append(f"{path} is up to date")
        else:
            lines.append(f"Kept {path}, which differs from the template. Delete it to get that.")
    steps = [*[_OWNER_STEP] * (not owner), *(_BENCHMARK_STEPS if benchmark else _NEXT_STEPS)]
    numbered = (f"  {number}. {step.format(label=label)}" for number, step in enumerate(steps, 1))
    return [*lines, "Next:", *numbered] if None in present.values() else lines


def _filled(name: str, label: str, owner: str | None) -> str:
    template = (files("bot.github") / "templates" / name).read_text()
    if owner:
        template = re.sub(r"OWNER(/\S+)(?: #.*)?", rf"{owner}\g<1>", template)
    return template.replace("'stubwright'", "'" + label.replace("'", "''") + "'")  # in the `if`


def _owner_in(workflow: str) -> str | None:
    found = re.search(rf"uses: ({_ACCOUNT})/stubwright@", workflow)
    return found[1] if found else None


def _create(root: Path, path: str, data: bytes) -> None:
    try:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("xb") as file:
            file.write(data)
    except OSError as error:
        raise StubwrightError(f"Cannot write {path}: {error.strerror}. Check its folder.") from None
