"""Confine a command: `confine` is the way in, and the rest runs in the warden's process.

The warden starts for every command, so its modules import little, and nothing from `bot`.
"""
