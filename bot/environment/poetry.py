"""Turn Poetry's dependency tables, and Pipenv's similar ones, into standard requirements."""

import re
from collections.abc import Mapping
from typing import Any

_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=?)?\s*(\d[\w.*+!-]{0,50})")


def requirements(table: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in table.items():
        for entry in value if isinstance(value, list) else [value]:
            options = entry if isinstance(entry, dict) else {"version": entry}
            if name != "python" and not options.get("optional"):
                found.append(_requirement(name, options))
    return found


def specifier(constraint: str) -> str:
    """`^1.2` is `>=1.2,<2`. Of alternatives, which have no standard form, the last is taken."""
    return ",".join(f"{operator}{version}" for operator, version in _clauses(constraint))


def _requirement(name: str, options: Mapping[str, Any]) -> str:
    extras = options.get("extras")
    suffix = f"[{','.join(map(str, extras))}]" if extras and isinstance(extras, list) else ""
    if "path" in options:
        return f"./{options['path']}{suffix}"
    if "git" in options:
        revision = next((options[k] for k in ("rev", "tag", "branch", "ref") if k in options), "")
        source = f" @ git+{options['git']}" + (f"@{revision}" if revision else "")
    elif "url" in options:
        source = f" @ {options['url']}"
    else:
        source = specifier(str(options.get("version", "")))
    markers = [
        f"python_{'full_' * (version.count('.') > 1)}version {operator} '{version}'"
        for operator, version in _clauses(str(options.get("python", "")))
    ]
    if "platform" in options:
        markers.append(f"sys_platform == '{options['platform']}'")
    if "markers" in options:
        markers.append(f"({options['markers']})")
    return name + suffix + source + (f" ; {' and '.join(markers)}" if markers else "")


def _clauses(constraint: str) -> list[tuple[str, str]]:
    clauses = []
    for operator, version in _CLAUSE.findall(constraint.rpartition("|")[2]):
        if operator in ("^", "~"):
            version = version.removesuffix(".*")
            release = re.split(r"[^\d.]", version)[0]
            numbers = [int(number) for number in release.split(".") if number]
            last = len(numbers) - 1
            significant = next((n for n, number in enumerate(numbers) if number), last)
            place = significant if operator == "^" else min(1, last)
            ceiling = [*numbers[:place], numbers[place] + 1]
            clauses += [(">=", version), ("<", ".".join(map(str, ceiling)))]
        else:
            clauses.append(("==" if operator in ("", "=") else operator, version))
    return clauses
