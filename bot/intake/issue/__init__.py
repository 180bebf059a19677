"""Read an issue as people write one."""

from bot.intake.issue.request import from_issue, from_issue_file

__all__ = ["from_issue", "from_issue_file"]
