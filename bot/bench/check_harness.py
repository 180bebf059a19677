"""Run an issue's hidden check as a script. It is given to the sandbox's interpreter as text."""

import json
import os
import runpy


def main() -> None:
    with open("job.json", encoding="utf-8") as file:
        job = json.load(file)
    os.remove("job.json")  # before the code under test can read the proof
    with open("check.py", "w", encoding="utf-8") as file:
        file.write(job["check"])
    ending = os.open("ending", os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        runpy.run_path(os.path.abspath("check.py"), run_name="__main__")
    except BaseException as error:  # pytest's failures are no Exceptions
        os.write(ending, type(error).__name__.encode())
    else:
        os.write(ending, job["proof"].encode())
    os._exit(0)


if __name__ == "__main__":
    main()
