"""Stands in for the engine's process. The word after GGUF in its model file is its fate.

It writes `double`. Asked about `largest`, it dies of the signal named, or stalls.
"""

import os
import resource
import signal
import sys

from bot.model import wire
from tests.scripted import ScriptedModel

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    model = ScriptedModel({"double": ["return n * 2"]})
    for line in sys.stdin.buffer:
        request = wire.decode(line)
        if isinstance(request, wire.Load):
            file, answer = request.path, wire.Done()
            _, fate, when = file.read_text().split()
            due = when == "loading"
        elif isinstance(request, wire.Expect):
            continue
        else:
            answer = model.complete(request.messages, request.prefill, request.n)
            due = "`largest`" in request.messages[-1].content
        if due and fate == "stall":
            file.with_name("stalled").touch()
            continue
        if due:
            os.kill(os.getpid(), getattr(signal, fate))
        sys.stdout.buffer.write(wire.encode(answer))
        sys.stdout.buffer.flush()
