"""Tests that pin what existing code does."""
