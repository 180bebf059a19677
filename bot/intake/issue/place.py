"""The file that a new function goes in."""

import keyword
import re
import sys
from collections import Counter
from pathlib import PurePosixPath

from bot.intake.files import is_left_out, is_test_path
from bot.intake.issue.document import Issue
from bot.intake.project import Project
from bot.intake.text import without_tracebacks

_PATH = re.compile(
    r"(?<![\w./\\:~-])(?:https?://[\w.-]+/[\w.-]+/[\w.-]+/blob/[\w.-]+/)?"
    r"((?:[A-Z]:|~)?[\w./\\-]{1,300}\.py)(?![\w/]|\.\w)"
)
_MODULE = re.compile(
    r"`([a-z_]\w*(?:\.[a-z_]\w*)+)`|`?\b([a-z_][\w.]{0,100})`? module\b"
    r"|\bmodule `([\w.]+)`|^from ([\w.]+) import",
    re.M,
)
_INTO = re.compile(
    r"(?:\b(?:to|in|into|inside|under|at|file|module|en|dans|em|nach|в|called|named)|[:在到#])"
    r"(?: (?:the|a|new|file|module|existing|der|die|datei|el|archivo|le|fichier))*[\s`*\"'(\[]*$",
    re.I,
)
_PUT = re.compile(
    r"\b(?:add|put|place|go(?:es)?|live|belongs?|create|write|implement|target|new file)", re.I
)
_ELSEWHERE = re.compile(
    r"\b(?:see|like|similar|as in|from|used? (?:it |this )?(?:in|by)"
    r"|call(?:ed|s)? (?:it )?(?:in|from|by)"
    r"|not|n't|never|instead of|rather than|leave|cop(?:y|ies)"
    r"|duplicated|tests? (?:in|go|to))\b[^.;,]{0,40}$",
    re.I,
)
_NOT_THE_PROJECT = {"docs", "doc", "examples", "example", "scripts", "tools", "benchmarks", "bin"}


class QuestionError(Exception):
    """The issue does not say enough. The message is the question to ask."""


class NewCodeError(QuestionError):
    """The question is about a function, class or parameter that the project lacks."""


def named_files(project: Project, issue: Issue, text: str | None = None) -> list[str]:
    """The Python files that an issue points to, likeliest target first. They may be unsafe."""
    if issue.target and (written := _form_target(project, issue.target)):
        return [written]
    text = without_tracebacks(issue.text) if text is None else text
    scores: dict[str, int] = {}
    found = [(m.start(), m.end(), _locate(project, m[1])) for m in list(_PATH.finditer(text))[:50]]
    for match in list(_MODULE.finditer(text))[:50]:
        dotted = next(filter(None, match.groups()))
        path = _locate(project, dotted.replace(".", "/") + ".py")
        parent = str(PurePosixPath(path).parent / "__init__.py")
        if path in project.paths or (parent in project.paths and "." in dotted and not match[1]):
            found.append((match.start(), match.end(), path))
    for start, end, path in found:
        before = re.split(r"[.!?]\s|\n\n", text[max(0, start - 200) : start])[-1]
        after = re.split(r"[.!?]\s|\n", text[end : end + 100])[0]
        is_aside = _ELSEWHERE.search(before) or re.search(
            r"\b(?:alone|own copy|untouched)\b", after
        )
        if not is_aside and not is_test_path(path):
            into = bool(_INTO.search(before))
            score = (
                1 + 2 * into + 2 * (into and bool(_PUT.search(before))) + (path in project.paths)
            )
            scores[path] = max(score, scores.get(path, 0))
    return [
        path
        for path in sorted(scores, key=lambda path: -scores[path])
        if scores[path] > 1 or len(scores) == 1
    ]


def check_target(project: Project, path: str) -> str:
    pure = PurePosixPath(path)
    places = [project.root / part for part in (pure, *pure.parents) if part.parts]
    if pure.is_absolute() or ".." in pure.parts or re.match(r"~|\w:", path):
        problem = "is outside the repository"
    elif pure.suffix != ".py" or not re.fullmatch(r"[\w./ -]{1,200}", path):
        problem = "is not a Python file"
    elif is_left_out(path):
        problem = "is in a hidden or vendored folder, where I do not write"
    elif any(place.is_symlink() for place in places):
        problem = "is behind a symbolic link"
    elif places[0].is_dir() or any(place.is_file() for place in places[1:]):
        problem = "cannot be a file"
    elif pure.stem in sys.stdlib_module_names and _is_new_at_top(project, pure):
        problem = "would hide Python's own module of that name"
    else:
        return path
    shown = path[:200].replace("`", "")
    raise QuestionError(f"`{shown}` {problem}. Which `.py` file should the function go in?")


def promised_file(project: Project, issue: Issue, name: str) -> str:
    """The `__init__.py` of the package from which the issue's code imports a new name."""
    statement = rf"(?m)^(?:>>> )?from ([\w.]{{1,200}}) import [\w, ]{{0,200}}\b{name}\b"
    found = re.search(statement, issue.text)
    path = _locate(project, f"{found[1].replace('.', '/')}/__init__.py") if found else ""
    return path if path in project.paths else ""


def default_file(project: Project, name: str, title: str) -> str:
    """A module of the main package that suits the function, or a new one named after it."""
    folder = _main_folder(project)
    stems = {
        pure.stem: str(pure)
        for pure in map(PurePosixPath, project.paths)
        if pure.parent == folder and pure.stem not in ("setup", "main", "cli", "app", "manage")
    }
    words = re.findall(r"[a-z]+", f"{name} {title}".lower())
    # A file outside a package may be a script that does its work when it is imported.
    if "__init__" in stems:
        for stem in (
            *(w + s for w in words if len(w) > 3 for s in ("", "s", "utils", "_utils")),
            "utils",
            "helpers",
            "util",
        ):
            if stem in stems and project.source(stems[stem]):
                return stems[stem]
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()
    taken = stem in sys.stdlib_module_names or keyword.iskeyword(stem) or stem in ("setup", "")
    taken |= _is_new_at_top(project, folder / f"{stem}.py") and project.imports(stem)
    if taken or is_test_path(f"{stem}.py") or (project.root / folder / stem).exists():
        stem = f"{stem.replace('test', 'check')}_helpers"
    return str(folder / f"{stem}.py")


def _is_new_at_top(project: Project, path: PurePosixPath) -> bool:
    """Whether a file would be a new top-level module, which is found before any library's."""
    file = project.root / path
    return str(path.parent) in (".", "src") and not any(
        (file.parent / name).exists() for name in (file.name, "__init__.py")
    )


def _main_folder(project: Project) -> PurePosixPath:
    paths = [PurePosixPath(path) for path in project.paths]
    packages = {path.parent for path in paths if path.name == "__init__.py" and path.parent.parts}
    sizes: Counter[PurePosixPath] = Counter()
    for path in paths:
        top = next((folder for folder in reversed(path.parents) if folder in packages), None)
        if top and not _NOT_THE_PROJECT & set(top.parts):
            sizes[top] += 1
    if sizes:
        return sizes.most_common(1)[0][0]
    inside = Counter(path.parent for path in paths if path.parts[0] == "src")
    return inside.most_common(1)[0][0] if inside else PurePosixPath()


def _form_target(project: Project, field: str) -> str | None:
    written = field.strip("`'\" \n").partition("::")[0]
    if re.fullmatch(r"[\w./\\ -]+\.py", written) and (
        " " not in written or written in project.paths
    ):
        return _locate(project, written)
    if path := _PATH.search(field[:1000]):
        return _locate(project, path[1])
    if len(written.split()) != 1 or written.lower().strip(".") in (
        "none",
        "any",
        "anywhere",
        "no",
        "-",
        "?",
        "tbd",
    ):
        return None
    written = written[:200]
    if (
        re.search(r"\.(?:md|txt|ya?ml|toml|json|cfg|ini|sh|js|ts|pyi|pyc|c|rs|go|html)$", written)
        or ".." in written
    ):
        return written
    if re.fullmatch(r"[\w/-]+", written) and (project.root / written).is_dir():
        return f"{written.rstrip('/')}/"
    is_dotted = re.fullmatch(r"\w+(?:\.\w+)*", written)
    return _locate(project, (written.replace(".", "/") if is_dotted else written) + ".py")


def _locate(project: Project, written: str) -> str:
    """The repository's file for a path that leaves out leading folders, such as `src`."""
    path = str(PurePosixPath(written.replace("\\", "/")))
    if path in project.paths or (path[1:] in project.paths and path[0] == "/"):
        return path.lstrip("/")
    ending = [known for known in project.paths if known.endswith(f"/{path}")]
    if len(ending) == 1:
        return ending[0]
    top = path.partition("/")[0]
    in_src = "/" in path and any(known.startswith(f"src/{top}/") for known in project.paths)
    return f"src/{path}" if in_src else path
