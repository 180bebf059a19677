"""`Model` on a server that may know neither prefill, `n`, our `stop` nor grammars."""

import asyncio
import math
import re
import threading
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from bot.errors import EngineError, PromptTooLongError, StubwrightError
from bot.model.limits import CRAMPED, REMOTE
from bot.model.remote.address import Address
from bot.model.remote.client import Client, NotFoundError, RefusedError, UnwellError
from bot.model.remote.continuation import continued, recovered
from bot.model.remote.dialect import Dialect, suspects, wants_room
from bot.model.remote.reply import Reply
from bot.model.remote.silence import Silence
from bot.model.wire import Complete
from bot.progress import Progress
from bot.task import Completion, Message, Sample

PARALLEL = 4  # requests at a time
GREETING_SECONDS = 180.0  # a server may load its model at the first request
UNKNOWN_LOGPROB = -1.0
CHARACTERS_PER_TOKEN = 4  # where the server gives no count
MAX_CHARACTERS_PER_TOKEN = 16  # beyond which it has ignored the token cap

# Only a true continuation starts with the space, and six tokens cannot retype the prefill.
_PROBE = Complete(
    (Message("user", "Count upwards."),), "41, 42, 43, 44, 45,", 1, 0, 6, None, 0, None
)
_PROBE_ANSWER = " 46"
_PROBE_CHARACTERS = 64  # or a model with room for reasoning would count on and on

T = TypeVar("T")


class RemoteModel:
    """Requests run on an event loop in a thread, where no signal handler can break into them."""

    limits = REMOTE

    def __init__(
        self,
        address: Address,
        progress: Progress,
        seconds: float = math.inf,
        time_limit: float = math.inf,
    ) -> None:
        """`seconds` are the run's, and `time_limit` is one function's."""
        self._address, self._progress = address, progress
        self._silence = Silence(min(seconds, time_limit))
        self._dialect = Dialect(address.model)
        self._has_warned = False
        self._client = Client(address, progress, self._silence.end)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="remote model", daemon=True
        )
        self._thread.start()
        try:
            self._run(self._greet(min(seconds, GREETING_SECONDS)))
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        model = self._address.quote(self._dialect.model or "the model")
        if re.match(r"[/~.]|\w:\\", model):  # some servers name a model by its path
            model = re.split(r"[/\\]", model.rstrip("/"))[-1]
        return f"{model} at {self._address.host}"

    @property
    def disclosure(self) -> str:
        address = self._address
        plainly = "" if address.encrypted or address.loopback else ", without encryption"
        return f"Source code was sent to the remote model server at {address.host}{plainly}."

    @property
    def hang(self) -> str | None:
        if not self._silence.is_hang:
            return None
        failure = f" {self._client.failure}." if self._client.failure else ""
        return (
            f"The model server at {self._address.host} did not answer in "
            f"{self._silence.seconds:.0f} seconds.{failure} Check its log and its load, and run "
            "again. If it is only slow, raise time-limit."
        )

    def complete(
        self,
        messages: Sequence[Message],
        prefill: str = "",
        n: int = 1,
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        stop: str | None = None,
        seed: int = 0,
        seconds: float | None = None,
        grammar: str | None = None,
    ) -> Completion:
        request = Complete(
            tuple(messages), prefill, n, temperature, max_tokens, stop, seed, seconds, grammar
        )
        request.check()
        replies = [Reply() for _ in range(n)]
        with self._silence.waiting():
            self._run(self._gather(request, replies))
        samples = tuple(self._sample(request, reply) for reply in replies)
        guess = _tokens_in(prefill + "".join(message.content for message in messages))
        counts = (
            guess * bool(r.text) if r.prompt_tokens is None else r.prompt_tokens for r in replies
        )
        return Completion(samples, sum(counts))

    def close(self) -> None:
        if not self._loop.is_closed():
            self._run(self._finish())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _finish(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:  # a signal may have come before `_run` could cancel its own
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._client.close()
        await self._loop.shutdown_asyncgens()

    async def _greet(self, seconds: float) -> None:
        """Find the model and learn the server's ways, before any source is sent."""
        try:
            async with asyncio.timeout(seconds):
                self._dialect.model = self._dialect.model or await self._only_model()
                self._dialect.continues = await self._continues()
                if not self._dialect.continues:
                    plain = Complete(_PROBE.messages, "", 1, 0, 16, None, 0, None)
                    await self._ask(plain, 0, Reply())
        except TimeoutError:
            raise EngineError(
                f"The model server at {self._address.host} did not answer in {seconds:.0f} "
                "seconds. Check that it is running and has loaded its model."
            ) from None

    async def _only_model(self) -> str | None:
        try:
            names = await self._client.models()
        except (NotFoundError, RefusedError):
            return None  # a server of one model may need no name
        if len(names) > 1:
            raise EngineError(
                f"The model server at {self._address.host} has {len(names)} models. Name one "
                f"after a `#` at the end of the URL: {self._address.quote(', '.join(names))}."
            )
        return names[0] if names else None

    async def _continues(self) -> bool:
        reply = Reply()
        try:
            await self._ask(_PROBE, 0, reply)
        except RefusedError:
            return False
        except UnwellError as error:
            if error.status != 500:  # which is how a chat template's own refusal arrives
                raise
            return False
        goes_on = reply.text.removeprefix(_PROBE.prefill).startswith(_PROBE_ANSWER)
        return goes_on and not self._dialect.reasons  # with that room it can retype the prefill

    async def _gather(self, request: Complete, replies: list[Reply]) -> None:
        """One request a sample: every server takes that, and each can hang up at its stop."""
        waiting = enumerate(replies)
        failures: list[StubwrightError] = []

        async def work() -> None:
            for index, reply in waiting:
                try:
                    await self._ask_fitted(request, (request.seed * 1009 + index) % 2**31, reply)
                except StubwrightError as error:
                    reply.clear()
                    failures.append(error)
                if failures:
                    return

        seconds = math.inf if request.seconds is None else request.seconds
        if seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds, 1e6)), asyncio.TaskGroup() as group:
                    for _ in range(PARALLEL):
                        group.create_task(work())
        if failures and not any(reply.text for reply in replies):
            raise failures[0]
        if failures and not isinstance(failures[0], PromptTooLongError):
            self._progress.notice(f"Going on with fewer samples. {failures[0]}")

    async def _ask_fitted(self, request: Complete, seed: int, reply: Reply) -> None:
        """Only a refusal tells that a server has a small context, or a low cap on its answers."""
        try:
            await self._ask(request, seed, reply)
        except (PromptTooLongError, RefusedError) as error:
            if isinstance(error, PromptTooLongError):
                self.limits = CRAMPED
            if request.max_tokens <= CRAMPED.body:
                raise
            await self._ask(replace(request, max_tokens=CRAMPED.body), seed, reply)
            self.limits = CRAMPED
        if reply.is_starved and not reply.text and not self._has_warned:
            self._has_warned = True
            self._progress.notice(
                f"{self.name} spent all the tokens of an answer on reasoning, and wrote nothing. "
                "Switch its reasoning off on the server, or name another model."
            )

    async def _ask(self, request: Complete, seed: int, reply: Reply) -> None:
        dialect = self._dialect
        without = set(dialect.refused)
        while True:
            body, had_room = dialect.body(request, seed, without), dialect.reasons
            try:
                await self._client.chat(body, reply, lambda r: self._enough(request, r))
            except RefusedError as error:
                if wants_room(error.words) and had_room:
                    reply.ending = "length"
                    return
                if wants_room(error.words):
                    dialect.reasons = True
                elif more := suspects(body, error.words):
                    # Only requests with a grammar have one, so it is the first suspect.
                    without |= {"grammar"} if "grammar" in more else more
                else:
                    raise
                continue
            dialect.refused |= without  # only now is it known that leaving them out helps
            dialect.reasons |= reply.thought or reply.is_starved
            if had_room or not reply.is_starved:
                return

    def _enough(self, request: Complete, reply: Reply) -> bool:
        is_probe = request.messages is _PROBE.messages
        if len(reply.text) > (_PROBE_CHARACTERS if is_probe else self._limit(request)):
            return True
        text = self._so_far(request, reply)
        return bool(request.stop and text and re.search(request.stop, text))

    def _limit(self, request: Complete) -> int:
        return len(request.prefill) + self._dialect.room(request) * MAX_CHARACTERS_PER_TOKEN

    def _so_far(self, request: Complete, reply: Reply) -> str | None:
        """The text after the prefill, unless it takes the whole answer to find it."""
        if reply.thought or (request.prefill.strip() and not self._dialect.continues):
            return None
        return continued(request.prefill, reply.text[: self._limit(request)], bool(reply.ending))

    def _sample(self, request: Complete, reply: Reply) -> Sample:
        answer = reply.text[: self._limit(request)]
        finished = reply.ending not in ("", "length", "content_filter") and answer == reply.text
        text = self._so_far(request, reply)
        if text is None:
            text = recovered(request.prefill, answer, finished)
        if text is None:
            text, finished = "", False
        elif request.stop and (match := re.search(request.stop, text)):
            text, finished = text[: match.start()], True
        logprobs = reply.logprobs or [UNKNOWN_LOGPROB]
        tokens = reply.tokens or len(reply.logprobs) or reply.events or _tokens_in(answer)
        return Sample(self._address.conceal(text), tokens, sum(logprobs) / len(logprobs), finished)


def _tokens_in(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
