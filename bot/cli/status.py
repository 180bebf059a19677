"""How the command ends."""

DONE, OPEN, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
