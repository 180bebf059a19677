"""Failures that say nothing about the project: the reporter's machine had what ours lacks."""

from bot.runs.records import StepRecord
from bot.task import Step


def obstacle(step: Step, record: StepRecord, is_about_a_loop: bool = False) -> str:
    """One sentence, or "" if the step ran as it would anywhere."""
    raised, missing = set(record.raised), record.missing
    if record.loops and not (record.functions and is_about_a_loop):
        return "The report's code did not finish in time."
    if "network" in record.effects and (raised or record.loops):
        return "The report's code needs the network, which the sandbox does not have."
    if "process" in record.effects and raised and not record.frames:
        return "The report's code starts another program, which failed in the sandbox."
    if "ModuleNotFoundError" in raised:
        return f"The report's code needs the package `{missing}`, which is not installed here."
    if "OSError" in raised and missing and _is_theirs(missing, step, record):
        verb = "needs" if "FileNotFoundError" in raised else "writes to"
        return f"The report's code {verb} the file `{missing}`, which the sandbox does not have."
    if "EOFError" in raised and "input(" in step.code + step.value:
        return "The report's code waits for input from a person."
    if "NameError" in raised and not record.frames:
        name = f"`{missing}`, which" if missing else "a name that"
        return f"The report's code uses {name} it does not define."
    return ""


def _is_theirs(file: str, step: Step, record: StepRecord) -> bool:
    """A file that only the project names may be the very fault."""
    is_denied = "FileNotFoundError" not in record.raised
    passed = (value for function in record.functions for _, value in function.values.values())
    is_named = repr(file) in step.code + step.value or ("." in file and repr(file) in passed)
    return is_named or is_denied or not record.frames
