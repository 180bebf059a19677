"""Confine a command: `confine` and `command` are ours, and the rest runs in the warden's process.

The warden starts for every command, so its modules import little, and nothing from `bot`.
"""
