"""What the engine is compared with: llama.cpp on one sequence, read afresh from its first token."""

import llama_cpp as api
import numpy as np


class Plain:
    def __init__(self, weights):
        options = api.llama_context_default_params()
        options.n_ctx = options.n_batch = weights.context_size()
        options.n_threads = options.n_threads_batch = 1
        self._context = api.llama_init_from_model(weights.handle, options)
        self._batch = api.llama_batch_init(options.n_batch, 0, 1)
        self._size = weights.vocabulary_size

    def rows(self, tokens, first):
        """The log probabilities of what follows each token from number `first` on."""
        api.llama_memory_clear(api.llama_get_memory(self._context), True)
        batch = self._batch
        batch.n_tokens = len(tokens)
        for i, token in enumerate(tokens):
            batch.token[i], batch.pos[i], batch.logits[i] = token, i, i >= first
            batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
        assert api.llama_decode(self._context, batch) == 0
        shape = (len(tokens) - first, self._size)
        logits = np.ctypeslib.as_array(api.llama_get_logits(self._context), shape)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def openings(self, prompt):
        """By token and overlap, the stem and the log probability of each crossing of a seam."""
        stems = [prompt.tokens, *(seam.stem for seam in prompt.seams)]
        first = sum(len({tuple(s[: n + 1]) for s in stems}) == 1 for n in range(len(stems[0]))) - 1

        def weigh(stem):
            *rows, last = self.rows(stem, first)
            return sum(row[t] for row, t in zip(rows, stem[first + 1 :], strict=True)), last

        found, weights = {}, [weigh(prompt.tokens)[0]]
        for seam in prompt.seams:
            weight, last = weigh(seam.stem)
            weights += [np.logaddexp.reduce(weight + last[seam.tokens])]
            found |= {(t, seam.overlap): (seam.stem, weight + last[t]) for t in seam.tokens}
        total = np.logaddexp.reduce(weights)
        return {key: (stem, weight - total) for key, (stem, weight) in found.items()}
