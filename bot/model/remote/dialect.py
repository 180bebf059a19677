"""Writing a request in the form that one server takes, learnt from its refusals."""

import json
import re
from dataclasses import dataclass, field

from bot.model.wire import Complete

TOP_P = 0.95  # as for a local model
PREAMBLE_TOKENS = 384  # for the prose, imports and docstring of an answer that starts afresh
REASONING_TOKENS = 4096

# Fields that we can do without, in the groups that stand or fall together.
_EXTRAS = (
    ("continue_final_message", "add_generation_prompt"),
    ("chat_template_kwargs",),
    ("reasoning_effort",),
    ("grammar",),
    ("stream_options",),
    ("logprobs", "top_logprobs"),
    ("seed",),
    ("top_p",),
)
_BASICS = (("temperature",), ("stream", "stream_options"), ("max_tokens",))
_THINKING = re.compile(r"\b(reasoning|think(ing)?)\b", re.IGNORECASE)
_CAP_TOO_LOW = re.compile(r"output limit was reached|max_\w*tokens\W+integer below minimum")
_GBNF_WORD = re.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^]\\])*]|#.*|[\w-]+')


@dataclass
class Dialect:
    model: str | None = None
    continues: bool = True  # whether it goes on from a last message of the assistant's
    reasons: bool = False
    refused: set[str] = field(default_factory=set)

    def body(self, request: Complete, seed: int, without: set[str]) -> dict[str, object]:
        messages = [{"role": m.role, "content": m.content} for m in request.messages]
        body: dict[str, object] = {
            "messages": messages,
            "temperature": request.temperature,
            "top_p": TOP_P,
            "seed": seed,
            "stream": True,
            "stream_options": {"include_usage": True},
            "logprobs": True,
            "top_logprobs": 1,
            "chat_template_kwargs": {"enable_thinking": False},
            "reasoning_effort": "none",
        }
        grammar = request.grammar
        # White space belongs to the next token, so the model must write it itself.
        sent = request.prefill.rstrip()
        if sent and self.continues:
            messages.append({"role": "assistant", "content": sent})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
            grammar = grammar and _starting_with(request.prefill[len(sent) :], grammar)
        elif sent:
            messages[-1]["content"] += f"\n\nStart your answer with exactly this text:\n\n{sent}"
            grammar = grammar and _starting_with(request.prefill, grammar)
        if grammar:
            body["grammar"] = grammar
        if self.model:
            body["model"] = self.model
        limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
        body[limit] = self.room(request)
        return {name: value for name, value in body.items() if name not in without}

    def room(self, request: Complete) -> int:
        """The tokens that an answer may take, with all that comes before the part we want."""
        afresh = bool(request.prefill.strip()) and not self.continues
        preamble = afresh * (PREAMBLE_TOKENS + len(request.prefill) // 2)
        return request.max_tokens + preamble + self.reasons * REASONING_TOKENS


def suspects(body: dict[str, object], words: str) -> set[str]:
    """The fields to leave out after a refusal: those that it names, or else every extra."""
    named = set(re.findall(r"\w+", words))
    if "max_completion_tokens" not in named:  # else it is the number that is wrong, not its name
        named.discard("max_tokens")
    if _THINKING.search(words):
        named.add("reasoning_effort")
    groups = [group for group in _EXTRAS + _BASICS if group[0] in body]
    blamed = [g for g in groups if named & set(g[:1] if g in _BASICS else g)]
    blamed = [g for g in blamed if g in _EXTRAS] or blamed  # it may object only to the pair
    return {name for group in blamed or [g for g in groups if g in _EXTRAS] for name in group}


def wants_room(words: str) -> bool:
    """Whether a refusal says that the token cap is too low for a model that reasons."""
    return bool(_CAP_TOO_LOW.search(words))


def _starting_with(text: str, grammar: str) -> str:
    if not text:
        return grammar
    renamed = _GBNF_WORD.sub(lambda m: "after-prefill" if m[0] == "root" else m[0], grammar)
    literal = json.dumps(text, ensure_ascii=False)
    return f"root ::= {literal} after-prefill\n{renamed}"
