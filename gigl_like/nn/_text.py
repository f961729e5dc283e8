"""A Hugging Face encoder, from text to one vector."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gigl_like._config.errors import InputError, import_extra, quote
from gigl_like._config.text import TextArgs

_TOKENS = 4096  # In one call of the model, padding included.
_CHARACTERS_A_TOKEN = 32  # More than any tokenizer needs. A very long text is cut before it is tokenised.


class TextEncoder(nn.Module):
    """A vector has a mean square of 1. That of an empty text is zeros.

    Raises InputError if the model cannot be had. Its weights must be safetensors, and none of its code is run.
    """

    def __init__(self, name: str | Path, args: TextArgs) -> None:
        super().__init__()
        transformers = import_extra("transformers", "text", "Reading text")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
            )
        except (OSError, ValueError, ImportError) as error:
            raise InputError(
                f"model_config.text_encoder: cannot load {quote(name)}: {str(error).strip().splitlines()[0]} "
                "Give a hub id or a folder. With no network, fetch it elsewhere: hf download ID --local-dir FOLDER"
            ) from None
        if model.config.is_encoder_decoder:
            raise InputError(
                f"model_config.text_encoder: {quote(name)} has a decoder. Use a model with an encoder alone."
            )
        self.model, self.args, self.width = model.train(), args, model.config.hidden_size
        limits = (self._tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", args.max_length))
        self._max_length = min(args.max_length, *limits)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def forward(self, texts: Sequence[str], advance: Callable[[int], None] = lambda count: None) -> Tensor:
        """[texts, width]. Texts of about one length go through the model together."""
        found = torch.zeros(len(texts), self.width, device=self.model.device)
        filled = np.flatnonzero([bool(each) for each in texts])
        cut = [self.args.prefix + texts[each][: self._max_length * _CHARACTERS_A_TOKEN] for each in filled.tolist()]
        tokens = self._tokenizer(cut, truncation=True, max_length=self._max_length)["input_ids"] if cut else []
        groups = list(_by_length(tokens))
        parts: list[Tensor] = []
        for group in groups:
            rows = [torch.tensor(tokens[each]) for each in group]
            ids = nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0).to(found.device)
            mask = (torch.arange(ids.shape[1]) < torch.tensor([len(each) for each in rows])[:, None]).to(found.device)
            # Past a few groups, their activations are recomputed in the backward pass, which bounds the memory.
            is_recomputed = len(parts) >= 4 and torch.is_grad_enabled()
            parts.append(
                checkpoint(self._pool, ids, mask, use_reentrant=False) if is_recomputed else self._pool(ids, mask)
            )
            advance(len(group))
        if not parts:
            return found
        return found.index_copy(0, torch.from_numpy(filled[np.concatenate(groups)]).to(found.device), torch.cat(parts))

    def _pool(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        pooled = states[:, 0] if self.args.pooling == "cls" else (states * mask[..., None]).sum(dim=1)
        return F.normalize(pooled, dim=1) * self.width**0.5


def _by_length(tokens: Sequence[Any]) -> Iterator[np.ndarray]:
    """The places of those that have any tokens, longest first, in groups with little padding."""
    lengths = np.array([len(each) for each in tokens], np.int64)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        size = max(1, _TOKENS // lengths[order[0]])
        size = min(size, max(16, int((4 * lengths[order[:size]] >= 3 * lengths[order[0]]).sum())))
        yield order[:size]
        order = order[size:]
