"""Failures that reach the user as one message instead of a traceback."""


class StubwrightError(Exception):
    """Bad input, settings or environment. The message names the cause and the fix."""


class EngineError(StubwrightError):
    """The model's process died or failed. What was finished before still holds."""


class PromptTooLongError(StubwrightError):
    """A prompt and the room for its answer exceed the model's context."""


class Cancelled(BaseException):
    """Raised from a signal handler to end a run but keep its finished work."""
