"""Tokens a second of our engine, beside llama.cpp's own benchmark and llama-cpp-python's class.

`make bench-engine` runs this. All three use the same libraries and take turns, and each figure is
the median of its rounds.
"""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from bot.model import Model, kernels, open_model, pull
from bot.model.cpu import usable_cores
from bot.progress import Silent
from bot.task import Message

ROUNDS = 3
TOKENS = 32
WIDTHS = (1, 8)
# Free prose at a high temperature: shared rows and guesses, which the others lack, gain nothing.
STORY = [Message("user", "Write a very long story that never repeats itself.")]
OPENING = "It began when"

Figures = Iterator[tuple[int, float]]  # sequences, and tokens a second


def ours(model: Model) -> Figures:
    """From the first token on, as for the others: that one comes with reading the prompt."""

    def write(width: int, limit: int) -> tuple[int, float]:
        start = time.monotonic()
        samples = model.complete(STORY, OPENING, width, temperature=1.5, max_tokens=limit).samples
        return sum(sample.tokens for sample in samples), time.monotonic() - start

    for width in WIDTHS:
        tokens, seconds = write(width, TOKENS + 1)
        first_tokens, first_seconds = write(width, 1)
        yield width, (tokens - first_tokens) / (seconds - first_seconds)


def batched_bench(program: Path, path: Path, prompt_tokens: int) -> Figures:
    import llama_cpp

    libraries = {
        "LD_LIBRARY_PATH": f"{Path(llama_cpp.__file__).parent / 'lib'}:{program.parent}",
        "LD_PRELOAD": str(kernels.faster() or ""),
    }
    options = f"-c 2048 -t {usable_cores()} -pps -kvu -npp {prompt_tokens} -ntg {TOKENS}"
    command = [program, "-m", path, *options.split(), "-npl", ",".join(map(str, WIDTHS))]
    output = subprocess.check_output(
        [*command, "--output-format", "jsonl"],
        env=os.environ | libraries,
        stderr=subprocess.DEVNULL,
    )
    for line in output.decode().splitlines():
        if line.startswith("{"):
            row = json.loads(line)
            yield row["pl"], row["speed_tg"]


def llama_class(path: Path) -> Figures:
    import llama_cpp

    with closing(llama_cpp.Llama(str(path), verbose=False)) as model:
        pieces = model(f"{STORY[0].content}\n{OPENING}", max_tokens=TOKENS, seed=0, stream=True)
        times = [time.monotonic() for _ in pieces][:-1]  # the last piece only says why it ended
    yield 1, (len(times) - 1) / (times[-1] - times[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("batched_bench", type=Path)
    arguments = parser.parse_args()
    path = pull(arguments.model, Silent())
    kernels.load()
    found: dict[tuple[str, int], list[float]] = defaultdict(list)
    with closing(open_model(arguments.model, Silent())) as model:
        read = model.complete(STORY, OPENING, max_tokens=1).prompt_tokens
        for _ in range(ROUNDS):
            for name, figures in (
                ("Stubwright", ours(model)),
                ("llama-batched-bench", batched_bench(arguments.batched_bench, path, read)),
                ("Llama class", llama_class(path)),
            ):
                for width, speed in figures:
                    found[name, width].append(speed)
    speeds = {key: median(values) for key, values in found.items()}
    faster = kernels.faster()
    print(f"{usable_cores()} cores, {faster.stem if faster else 'baseline'} kernels")
    for (name, width), values in found.items():
        spread = f"{min(values):.1f} to {max(values):.1f}"
        print(f"{name}, {width} at a time: {speeds[name, width]:.1f} tokens a second ({spread})")
    for width in WIDTHS:
        batched = speeds["Stubwright", width] / speeds["llama-batched-bench", width]
        plain = speeds["Stubwright", width] / speeds["Llama class", 1]
        print(f"At {width}: {batched:.2f} of llama-batched-bench, {plain:.2f} of the Llama class")


if __name__ == "__main__":
    main()
