"""Scripts that run inside the sandbox, in the project's interpreter (Python 3.8 or newer).

Each takes the path of a JSON job and appends JSON lines to `results.jsonl` beside it.
They import nothing of `bot`.
"""
