"""Run a reporter's code, and set what happens beside what they wrote."""

from bot.reproduce.account import account
from bot.reproduce.finding import Failure, Finding, reproduce

__all__ = ["Failure", "Finding", "account", "reproduce"]
