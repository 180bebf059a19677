"""Batched decoding against plain decoding, on tiny models with random weights.

Rounding can tip a draw, so texts are not compared. Instead, the odds from which the engine drew
each token must be those that plain decoding gives after the same tokens.
"""

import itertools
import random
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import llama_cpp
import numpy as np
import pytest

from bot.errors import EngineError
from bot.model import engine, llama, open_model, stepping
from bot.model.grammar import Grammars
from bot.model.llama import Context, Input, Weights
from bot.model.prefix import MAX_CHECKPOINTS, Prefix
from bot.model.prompt import Prompter
from bot.model.sampling import Draft
from bot.model.streaming import complete
from bot.model.wire import Complete
from bot.progress import Silent
from bot.task import Message
from tests.model import random_model
from tests.model.plain_decoding import Plain

ROUNDING = 0.005  # ample for `precise` attention; in half precision it reaches 0.06
SPECIFICATION = 'def mirror(text):\n    """Return the text backwards, or an empty one."""\n' * 3
# No seam; crossings of white space, of a bracket and of a word; a seam several tokens back.
PREFILLS = ["", "def mirror(text):\n    ", "assert mirror(", "    retur", "a = b\n\n  inte"]
RECURRENT = [name for name in random_model.TEMPLATES if name != "qwen2"]

recurrent_only = pytest.mark.parametrize("architecture", RECURRENT)
every_architecture = pytest.mark.parametrize("architecture", random_model.TEMPLATES)


def ask(instruction="Write it.", prefill=PREFILLS[1], about=SPECIFICATION, **options):
    request = Complete((Message("user", f"{about}\n{instruction}"),), prefill, 3, 1.0, 4)
    return replace(request, **options)


class Watched(Draft):
    """A draft that remembers the odds that it was given."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.request, self.rows, self.crossing = arguments[0], [], None

    def extend(self, logprobs):
        self.rows.append(logprobs.copy())
        super().extend(logprobs)

    def add(self, token, logprob, overlap=0):
        if overlap:
            self.crossing = (token, overlap), logprob
        super().add(token, logprob, overlap)


class Checked:
    """An engine, each of whose calls is compared with plain decoding."""

    def __init__(self, model, monkeypatch):
        self.model, self.drafts = model, []
        self.context = Context(model.weights)
        self.engine = engine.Engine(model.vocabulary, self.context, model.grammars)
        monkeypatch.setattr(engine, "Draft", self._watch)

    def complete(self, request):
        self.drafts = []
        completion = self.engine.complete(request)
        self._compare()
        return completion

    def stream(self, request, width, parts=None):
        self.drafts = []
        found = list(itertools.islice(self.engine.stream(request, width), parts))
        self._compare()
        return found

    def _watch(self, *arguments):
        self.drafts.append(Watched(*arguments))
        return self.drafts[-1]

    def _compare(self):
        for request, drafts in itertools.groupby(self.drafts, lambda draft: draft.request):
            self._compare_with_plain(request, drafts)

    def _compare_with_plain(self, request, drafts):
        plain, prompt = (
            self.model.plain,
            self.model.prompter.build(request.messages, request.prefill),
        )
        openings = plain.openings(prompt)
        for draft in drafts:
            stem = prompt.tokens
            if draft.crossing:
                stem, logprob = openings[draft.crossing[0]]
                assert abs(draft.crossing[1] - logprob) < ROUNDING, "the odds differ"
            if draft.rows:
                read = stem + draft.tokens[:-1]
                rows = plain.rows(read, len(read) - len(draft.rows))
                assert np.abs(rows - draft.rows).max() < ROUNDING, "the odds differ"


def precise(defaults=llama_cpp.llama_context_default_params):
    options = defaults()
    options.type_k = options.type_v = llama_cpp.GGML_TYPE_F32
    options.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED  # it rounds to half
    return options


@pytest.fixture(scope="module")
def models():
    return {}


@pytest.fixture
def model(architecture, models, llama_files, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(llama, "usable_cores", lambda: 1)
    monkeypatch.setattr(llama_cpp, "llama_context_default_params", precise)
    if architecture not in models:
        path = tmp_path_factory.mktemp("random") / f"{architecture}.gguf"
        weights = Weights(random_model.write(path, architecture, llama_files))
        vocabulary = weights.vocabulary()
        models[architecture] = SimpleNamespace(
            path=path,
            weights=weights,
            vocabulary=vocabulary,
            grammars=Grammars(weights.handle, vocabulary),
            prompter=Prompter(vocabulary),
            plain=Plain(weights),
        )
    return models[architecture]


@pytest.fixture
def checked(model, monkeypatch):
    return Checked(model, monkeypatch)


@every_architecture
def test_a_batch_agrees_wherever_the_prefill_ends(checked):
    crossed = set()
    for prefill in PREFILLS:
        samples = checked.complete(ask(prefill=prefill, n=4, temperature=4)).samples

        assert len({sample.text for sample in samples}) == 4
        crossed |= {bool(draft.crossing) for draft in checked.drafts}
    assert crossed == {False, True}


@every_architecture
def test_samples_that_share_rows_agree_after_they_part(checked):
    checked.complete(ask(prefill="", n=8, temperature=0.3, max_tokens=8))

    pairs = itertools.combinations((draft.tokens for draft in checked.drafts), 2)
    assert any(one[:2] == other[:2] and one != other for one, other in pairs)


@every_architecture
def test_the_specification_is_read_once_for_all_instructions(checked):
    specification = len(checked.model.vocabulary.tokenise(SPECIFICATION))
    first = checked.complete(ask(n=1)).prompt_tokens

    for instruction in ("Test it.", "Here is a bug.\n\nMend it.", "Write it."):
        read = checked.complete(ask(instruction, n=1)).prompt_tokens
        assert read < first - specification + len(instruction)
    assert checked.complete(ask(n=1)).prompt_tokens < 5


@every_architecture
def test_a_start_that_two_prompts_shared_is_kept_for_the_third(checked):
    specification = len(checked.model.vocabulary.tokenise(SPECIFICATION))

    first, _, third = (
        checked.complete(ask(about=f"{SPECIFICATION}{name}\n", n=1)).prompt_tokens for name in "abc"
    )

    assert third < first - specification


@every_architecture
def test_a_stream_agrees_as_samples_take_over_from_others_and_when_it_is_left(checked):
    request = ask(n=12, temperature=2, max_tokens=4, stop="[ae]")

    for prefill in PREFILLS[:2]:
        parts = checked.stream(replace(request, prefill=prefill), 3)
        assert len({sample.tokens for part in parts for sample in part.samples}) > 1
    assert checked.stream(request, 4, parts=2)[-1].pending_tokens
    checked.complete(ask("Test it.", prefill=""))


@every_architecture
@pytest.mark.parametrize("prefill", PREFILLS[::2])
def test_an_expected_request_agrees_in_the_batch_of_another(checked, prefill):
    first, second = ask(n=1, max_tokens=6), ask("Test it.", prefill, temperature=2)

    checked.engine.expect(second)
    assert len(checked.complete(first).samples) == 1
    written = [draft.sample() for draft in checked.drafts if draft.request == second]
    found = checked.complete(replace(second, seconds=5))

    assert [sample.tokens for sample in written] == [4, 4, 4]
    assert (list(found.samples), found.prompt_tokens, checked.drafts) == (written, 0, [])
    assert checked.complete(second).prompt_tokens


@pytest.mark.parametrize("architecture", ["qwen2"])
@pytest.mark.parametrize("change", [{"n": 16}, {"about": "a " * 9000}])
def test_an_expected_request_that_does_not_fit_is_left(checked, change):
    checked.engine.expect(ask("Test it.", **change))

    assert len(checked.complete(ask()).samples) == len(checked.drafts) == 3


@pytest.mark.parametrize("architecture", ["qwen2"])
def test_an_expected_answer_that_the_time_cut_is_written_again(checked):
    checked.engine.expect(ask("Test it."))
    checked.complete(ask(seconds=0))

    assert all(sample.tokens for sample in checked.complete(ask("Test it.")).samples)


@every_architecture
def test_samples_agree_within_a_grammar(checked):
    samples = checked.complete(ask(prefill="Score: ", n=2, grammar="root ::= [0-9]{3}")).samples

    assert all(sample.text.isdigit() and sample.finished for sample in samples)


@every_architecture
def test_a_wrong_guess_leaves_no_trace(checked, monkeypatch):
    monkeypatch.setattr(stepping, "guess", lambda *_: [300, 301, 302])

    assert checked.complete(ask(prefill="", n=1, max_tokens=8)).samples[0].tokens == 8


@recurrent_only
@pytest.mark.parametrize("looks", [1, 2, 4])
def test_a_prompt_that_ran_out_of_time_leaves_a_sound_start(checked, monkeypatch, looks):
    monkeypatch.setattr(engine, "time", SimpleNamespace(monotonic=itertools.count().__next__))

    cut = checked.complete(ask(seconds=looks + 0.5, n=1))

    assert cut.prompt_tokens
    assert not cut.samples[0].tokens or looks > 2
    checked.complete(ask("Test it.", n=1))


@recurrent_only
def test_samples_fill_the_cache_to_its_last_cell(checked):
    request = ask(prefill=PREFILLS[-1], n=16, temperature=4, max_tokens=8)
    tokens = len(checked.model.prompter.build(request.messages, request.prefill).tokens)
    padding = " a" * (checked.context.size - tokens - 8 * 8)
    request = replace(request, messages=ask(about=padding + SPECIFICATION).messages)

    assert max(sample.tokens for sample in checked.complete(request).samples) == 8


@recurrent_only
def test_any_order_of_calls_agrees(checked):
    chance = random.Random(0)
    for seed in range(30):
        about = "".join(chance.choices(["One fact.\n\n", "Another one. "], k=chance.randrange(6)))
        instruction, prefill = chance.choice(["Write it.", "Test it."]), chance.choice(PREFILLS)
        request = ask(instruction, prefill, about, n=chance.randint(1, 20), stop="e", seed=seed)
        request = replace(request, temperature=chance.choice([0, 0.5, 3]))

        parts = checked.stream(request, chance.randint(1, 16), chance.choice([None, 2, 3]))

        assert any(part.samples for part in parts)


@recurrent_only
def test_the_comparison_notices_a_wrong_state(checked, monkeypatch, architecture):
    save, size = Context.checkpoint, 256 if architecture == "lfm2" else 2048

    def damaged(context, sequence):
        checkpoint = save(context, sequence)
        checkpoint.state[-size:] = bytes(size)  # a part of the last layer's
        return checkpoint

    monkeypatch.setattr(Context, "checkpoint", damaged)

    with pytest.raises(AssertionError, match="the odds differ"):
        checked.complete(ask(n=8, temperature=4))  # so that some cross the seam


@recurrent_only
def test_a_part_of_a_recurrent_state_is_refused_rather_than_made_up(checked):
    checked.context.read([Input(300, position, 0, False) for position in range(4)])

    with pytest.raises(EngineError, match="share a part"):
        checked.context.share(0, 1, 3)
    with pytest.raises(EngineError, match="take tokens back"):
        checked.context.truncate(0, 3)


@pytest.mark.parametrize("architecture", ["lfm2"])
def test_the_checkpoint_that_saves_least_makes_room(checked):
    prefix, lengths = Prefix(checked.context), [10, 30, 32, 50, 70]
    assert len(lengths) == MAX_CHECKPOINTS + 1
    for length in lengths:
        prefix.read([300] * (length - len(prefix.tokens)), predicted=0)
        prefix.mark()

    for asked, kept in [(70, 70), (69, 50), (32, 30), (29, 10), (9, 0)]:
        prefix.rewind(asked)
        assert len(prefix.tokens) == kept


@pytest.mark.parametrize("architecture", ["granitehybrid"])
@pytest.mark.parametrize(("states", "width"), [(17, 16), (16, 8), (8, 4), (1, 4)])
def test_large_states_make_the_batch_narrower(model, monkeypatch, states, width):
    state = 4 * random_model.INNER * random_model.STATE * len(random_model.ATTENDS)
    monkeypatch.setattr(llama, "STATE_BYTES", states * state)
    checked = Checked(model, monkeypatch)

    parts = checked.stream(ask(n=20, max_tokens=2), 16)

    assert max(len(part.samples) for part in parts) == width


@pytest.mark.parametrize("architecture", ["qwen35"])
def test_a_hybrid_file_opens_in_the_engines_own_process(checked):
    requests = [ask(instruction, n=1, temperature=0, max_tokens=2) for instruction in "AB"]

    with closing(open_model(str(checked.model.path), Silent())) as model:
        for request in requests:
            there, here = complete(model, request), checked.complete(request)

            assert there.prompt_tokens == here.prompt_tokens
            assert there.samples[0].logprob == pytest.approx(here.samples[0].logprob, abs=0.2)
