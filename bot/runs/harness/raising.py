"""Tell an exception that code raises on purpose from one that it runs into."""

from __future__ import annotations

import dis


def raised_in(error: BaseException) -> str | None:
    """The file of the `raise` that it came from. None if it came from anything else."""
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    if not step:
        return None
    code = step.tb_frame.f_code
    return code.co_filename if dis.opname[code.co_code[step.tb_lasti]] == "RAISE_VARARGS" else None
