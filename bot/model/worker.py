"""The child process: answers requests on standard input until its parent goes away."""

import gc
import os
import queue
import threading
from collections.abc import Iterator

from bot.errors import PromptTooLongError, StubwrightError
from bot.model import kernels, wire


def main() -> None:
    gc.set_threshold(100_000)  # nearly all that it makes as it starts is kept
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not look like a reply
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    kernels.load()
    from bot.model.engine import Engine
    from bot.model.grammar import Grammars
    from bot.model.llama import Context, Weights, quantise

    def reply(packet: wire.Packet) -> None:
        replies.write(wire.encode(packet))
        replies.flush()

    stream: Iterator[wire.Packet] = iter(())
    while True:
        try:
            match wire.decode(requests.get()):
                case wire.Load(path):
                    weights = Weights(path)
                    vocabulary = weights.vocabulary()
                    grammars = Grammars(weights.handle, vocabulary)
                    engine = Engine(vocabulary, Context(weights), grammars)
                    reply(wire.Done())
                case wire.Complete() as request:
                    stream = iter(())
                    reply(engine.complete(request))
                case wire.Stream(request, width):
                    stream = engine.stream(request, width)
                    reply(next(stream, wire.Done()))
                case wire.Expect(request):
                    engine.expect(request)
                case wire.Next():
                    reply(next(stream, wire.Done()))
                case wire.Quantise(file, kind, columns):
                    quantise(file, kind, columns)
                    reply(wire.Done())
        except StubwrightError as error:
            reply(wire.Failure(str(error), isinstance(error, PromptTooLongError)))


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    # Not sys.stdin: a thread that holds its lock aborts the interpreter's exit.
    for line in os.fdopen(os.dup(0), "rb"):
        requests.put(line)
    os._exit(0)  # the parent is gone, however it went; this works in the middle of a C call too


if __name__ == "__main__":
    main()
