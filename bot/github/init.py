"""`stubwright init`: write the workflow and the issue form."""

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
_BENCHMARK_STEPS = (
    "Next:",
    "  1. In the workflow, replace OWNER with the account that hosts your copy of Stubwright.",
    "  2. Commit it to the default branch, and start it once from the Actions tab.",
    "  3. Merge the baseline that it proposes. For that pull request, tick 'Allow GitHub Actions",
    "     to create and approve pull requests' under Settings > Actions > General.",
)
_NEXT_STEPS = (
    "Next:",
    "  1. In the workflow, replace OWNER with the account that hosts your copy of Stubwright.",
    "  2. Commit both files to the default branch, and create a label named {label}.",
    "  3. For issues, tick 'Allow GitHub Actions to create and approve pull requests' under",
    "     Settings > Actions > General.",
)


def write_templates(root: Path, *, benchmark: bool = False) -> list[str]:
    """Returns the lines to print. A file that exists is never changed."""
    templates = _BENCHMARK if benchmark else _TEMPLATES
    present = {path: read_file(root, path) for path in templates}  # refuses links, before writing
    label = " ".join(load_settings(read_file(root, "pyproject.toml"), {}).label.split())
    literal = "'" + label.replace("'", "''") + "'"  # in the workflow's `if`
    lines = []
    for path, name in templates.items():
        template = (files("bot.github") / "templates" / name).read_text()
        template = template.replace("'stubwright'", literal)
        if (data := present[path]) is None:
            _create(root, path, template.encode())
            lines.append(f"Wrote {path}")
        elif data.decode("utf-8-sig", "replace").splitlines() == template.splitlines():
            lines.append(f"{path} is up to date")
        else:
            lines.append(f"Kept {path}, which differs from the template. Delete it to get that.")
    steps = [step.format(label=label) for step in (_BENCHMARK_STEPS if benchmark else _NEXT_STEPS)]
    return [*lines, *steps] if None in present.values() else lines


def _create(root: Path, path: str, data: bytes) -> None:
    try:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("xb") as file:
            file.write(data)
    except OSError as error:
        raise StubwrightError(f"Cannot write {path}: {error.strerror}. Check its folder.") from None
