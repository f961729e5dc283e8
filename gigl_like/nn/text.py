"""A Hugging Face encoder, from text to one vector."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gigl_like.config.errors import InputError, quote
from gigl_like.config.text import PATH, TextArgs
from gigl_like.nn.pretrained import Pretrained

_TOKENS = 4096  # In one call of the model, padding included.
_CHARACTERS_A_TOKEN = 32  # More than any tokenizer needs. A very long text is cut before it is tokenised.


class TextEncoder(nn.Module):
    """A vector has a mean square of 1. That of an empty text is zeros.

    Raises InputError if the model cannot be had. Its weights must be safetensors, and none of its code is run.
    """

    def __init__(self, name: str | Path, args: TextArgs) -> None:
        super().__init__()
        pretrained = Pretrained.load(name, args.revision)
        self.model, self.args, self.width = pretrained.model.train(), args, pretrained.width
        self.is_causal = pretrained.is_causal
        self._tokenizer, self._max_length = pretrained.tokenizer, min(args.max_length, pretrained.max_tokens)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def forward(self, texts: Sequence[str], advance: Callable[[int], None] = lambda count: None) -> Tensor:
        """[texts, width]. Texts of about one length go through the model together."""
        vectors = torch.zeros(len(texts), self.width, device=self.model.device)
        filled = np.flatnonzero([bool(text) for text in texts])
        tokens = self._tokenize([texts[place] for place in filled.tolist()])
        groups, device = list(_by_length(tokens)), vectors.device
        parts: list[Tensor] = []
        for group in groups:
            rows = [torch.tensor(tokens[place]) for place in group]
            ids = nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0).to(device)
            mask = (torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]).to(device)
            # Past a few groups, their activations are recomputed in the backward pass, which bounds the memory.
            is_recomputed = len(parts) >= 4 and torch.is_grad_enabled()
            parts.append(
                checkpoint(self._pool, ids, mask, use_reentrant=False) if is_recomputed else self._pool(ids, mask)
            )
            advance(len(group))
        if not parts:
            return vectors
        return vectors.index_copy(0, torch.from_numpy(filled[np.concatenate(groups)]).to(device), torch.cat(parts))

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        cut = [self.args.prefix + text[: self._max_length * _CHARACTERS_A_TOKEN] for text in texts]
        tokens = self._tokenizer(cut, truncation=True, max_length=self._max_length)["input_ids"] if cut else []
        known = getattr(self.model.config, "vocab_size", None)
        for text, ids in zip(texts, tokens):
            if known and max(ids, default=0) >= known:
                raise InputError(
                    f"{PATH}: the tokenizer gives token {max(ids):,} for {quote(text)}, and the model has only "
                    f"{known:,}. Give a folder whose tokenizer and weights were saved together."
                )
        return tokens

    def _pool(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        if self.args.pooling == "cls":
            pooled = states[:, 0]
        elif self.args.pooling == "last":
            pooled = states[torch.arange(len(states), device=states.device), mask.sum(dim=1) - 1]
        else:
            pooled = (states * mask[..., None]).sum(dim=1)
        return F.normalize(pooled, dim=1) * self.width**0.5


def _by_length(tokens: Sequence[Any]) -> Iterator[np.ndarray]:
    """The places of those that have any tokens, longest first, in groups with little padding."""
    lengths = np.array([len(ids) for ids in tokens], np.int64)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        size = max(1, _TOKENS // lengths[order[0]])
        size = min(size, max(16, int((4 * lengths[order[:size]] >= 3 * lengths[order[0]]).sum())))
        yield order[:size]
        order = order[size:]
