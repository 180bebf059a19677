"""Run one script of hidden tests. This file is given to the sandbox's interpreter as text."""

from __future__ import annotations

import importlib
import json
import os
import random
import signal
from typing import Any


def main() -> None:
    with open("job.json", encoding="utf-8") as file:
        job = json.load(file)
    os.remove("job.json")  # before the code under test can read the answers
    proof = os.open("proof", os.O_WRONLY | os.O_CREAT, 0o644)
    tests = compile(job["tests"], "<hidden tests>", "exec", dont_inherit=True)
    equals_anything = importlib.import_module("_stubwright.values").equals_anything
    signal.setitimer(signal.ITIMER_PROF, job["seconds"])
    names = dict(vars(importlib.import_module(job["module"])))
    function = names[job["name"]]

    def checked(*args: Any, **kwargs: Any) -> Any:
        value = function(*args, **kwargs)
        if equals_anything(value):
            raise AssertionError("the result equals everything")
        return value

    names[job["name"]] = checked
    random.seed(0)  # some of HumanEval's tests draw their inputs
    exec(tests, names)
    os.write(proof, job["proof"].encode())
    os._exit(0)


if __name__ == "__main__":
    main()
