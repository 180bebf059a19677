"""Tests that pin what existing code does."""

from bot.cover.running import run

__all__ = ["run"]
