"""Loads a Hugging Face model and its tokenizer, and refuses those that would give meaningless vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gigl_like.config.errors import InputError, import_extra, quote
from gigl_like.config.text import HUB_SOURCE, PATH

_PROBE_LENGTH = 4  # The least `max_length`.


@dataclass(frozen=True)
class Pretrained:
    model: Any
    tokenizer: Any
    width: int
    is_causal: bool  # Whether a token sees only those before it, as in a decoder.

    @classmethod
    def load(cls, name: str | Path, revision: str) -> "Pretrained":
        """`name` is a folder or a hub id, and only the hub has revisions. Raises InputError."""
        transformers = import_extra("transformers", "text", "Reading text")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            commit = None if Path(name).is_dir() else _commit(transformers, str(name), revision)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=commit, trust_remote_code=False)
            model, loading = transformers.AutoModel.from_pretrained(
                name,
                revision=commit,
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
                # Kernels are code from the hub. A model's own config can ask for them by these two names too.
                use_kernels=False,
                attn_implementation=None,
                experts_implementation=None,
                ignore_mismatched_sizes=True,  # They are refused below, by name.
                output_loading_info=True,
            )
        except Exception as error:  # For a damaged file, the tokenizers library raises nothing narrower.
            raise InputError(
                f"{PATH}: cannot load {quote(name)}: {_first_line(error)} "
                "Give a hub id or a folder. With no network, fetch it elsewhere: hf download ID --local-dir FOLDER"
            ) from None
        if model.config.is_encoder_decoder:
            raise InputError(f"{PATH}: {quote(name)} is an encoder with a decoder. Use a model with an encoder alone.")
        _require_vocabulary(name, tokenizer)
        _require_weights(name, model, {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])})
        if commit:
            setattr(model.config, HUB_SOURCE, {"name": str(name), "revision": commit})
        first, second = _probe(name, model)
        return cls(model, tokenizer, len(first), torch.allclose(first, second, rtol=1e-5, atol=1e-6))

    @property
    def max_tokens(self) -> int:
        limits = [self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", None)]
        for name, module in self.model.named_modules():
            # RoBERTa's family numbers its positions from just after the padding token's id.
            if name.endswith("position_embeddings") and getattr(module, "padding_idx", None) is not None:
                limits.append(len(module.weight) - module.padding_idx - 1)
        return min(limit for limit in limits if limit and limit > 0)  # XLNet writes -1 for no limit.


def _commit(transformers: Any, name: str, revision: str) -> str:
    """A branch can move, so the tokenizer and the weights are both read from the commit that it names now."""
    return Path(transformers.utils.cached_file(name, "config.json", revision=revision or None)).parent.name


def _require_vocabulary(name: str | Path, tokenizer: Any) -> None:
    """Without its files, transformers makes a tokenizer of the special tokens, and at most a word separator."""
    if len(tokenizer.get_vocab().keys() - {*tokenizer.get_added_vocab(), *tokenizer.all_special_tokens}) <= 1:
        raise InputError(
            f"{PATH}: {quote(name)} has no tokenizer, so different texts would get one vector. Add the model's "
            "tokenizer.json and tokenizer_config.json, and train with that folder."
        )


def _require_weights(name: str | Path, model: Any, missing: set[str]) -> None:
    """transformers draws missing weights at random. The pooler's are never read, and many models lack them."""
    if needed := sorted(key for key in missing if not key.startswith("pooler.")):
        raise InputError(
            f"{PATH}: {quote(name)} lacks {len(needed):,} of the weights that its config.json describes, or has them "
            f"in another shape, such as {needed[0]}. Give a folder whose config and weights were saved together."
        )
    for key in missing:
        model.state_dict()[key].zero_()  # So that every run saves the same files, by which vectors are cached.


@torch.no_grad()
def _probe(name: str | Path, model: Any) -> Tensor:
    """The first token's state in two texts that differ only after it. No field of a config tells every decoder."""
    ids = torch.tensor([[1] + [token] * (_PROBE_LENGTH - 1) for token in (2, 3)])
    try:
        states = model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"{PATH}: {quote(name)} cannot encode text alone: {_first_line(error)} Use a text encoder."
        ) from None
    if not states.isfinite().all():
        raise InputError(f"{PATH}: {quote(name)} gives values that are not finite. Its weights are damaged.")
    return states[:, 0]


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".") + "."
