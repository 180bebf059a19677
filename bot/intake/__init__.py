"""Read what is asked: from files, a diff, an issue or a comment. No code is run."""

from bot.intake.changed import ChangedFunction, changed_functions
from bot.intake.comments import functions_named, mentions, with_comment
from bot.intake.examples import examples_in
from bot.intake.files import is_test_path
from bot.intake.finished import finished_sites, tasks_in
from bot.intake.issue import from_issue, from_issue_file
from bot.intake.remarks import asks_for_rewrite, asks_for_tests, subjects_of
from bot.intake.scanning import from_diff, function_at, hunks, scan
from bot.intake.text import clean

__all__ = [
    "ChangedFunction",
    "asks_for_rewrite",
    "asks_for_tests",
    "changed_functions",
    "clean",
    "examples_in",
    "finished_sites",
    "from_diff",
    "from_issue",
    "from_issue_file",
    "function_at",
    "functions_named",
    "hunks",
    "is_test_path",
    "mentions",
    "scan",
    "subjects_of",
    "tasks_in",
    "with_comment",
]
