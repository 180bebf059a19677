"""Ruff's fixes as rewrites, whichever rules the project has chosen."""

from bot.runs.style import Style

# A fix that ruff calls unsafe is checked as any other candidate is.
RULES = (
    "SIM,RET,C4,PERF,FURB,PIE,PLR17,PLR55",
    "UP031,UP032,FLY",
    "PERF,C4",
    "SIM",
    "RET,PLR55",
)


class Refactoring(Style):
    def fixed(self, text: str, rules: str) -> str:
        options = ["--fix-only", "--no-show-fixes", "--unsafe-fixes", "--preview"]
        return self._rewrite(["check", *options, f"--select={rules}"], self._path, text)
