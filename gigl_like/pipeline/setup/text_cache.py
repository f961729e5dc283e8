"""Encodes text for ingest. Each vector is cached by its text and its model, so tomorrow only new text is encoded."""

import hashlib
import uuid
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.text import PATH, text_args
from gigl_like.data.store.arrays import map_array, save_array
from gigl_like.data.store.schema import TEXT_ENCODER
from gigl_like.nn.text import TextEncoder
from gigl_like.runtime import terminal
from gigl_like.runtime.holds import Hold
from gigl_like.runtime.seals import is_whole, seal
from gigl_like.runtime.staging import checksums, make_folder, publish, staging

_PART = 16_384  # Texts that are sorted by length together, and saved together.


class CachedEncoder:
    """The encoder is kept with the transforms, so that a saved model needs neither the hub nor the original folder."""

    def __init__(self, config: Config, device: str, transforms: Path, is_cached: bool = True) -> None:
        args, folder = text_args(config), transforms / TEXT_ENCODER
        name = folder if folder.exists() else config.pb.model_config.text_encoder.name
        self._encoder = TextEncoder(name, args).eval().to(device)
        if not folder.exists():
            if self._encoder.is_causal and args.pooling == "cls":
                raise config.error(
                    f"{PATH}.args.pooling",
                    f"{quote(name)} is a decoder, whose first token sees none of the others, so cls pooling would "
                    "ignore the rest of each text. Set pooling to last or mean.",
                )
            self._encoder.save(folder)
        self.width = 0 if args.fine_tune else self._encoder.width
        self._is_cached = is_cached  # A server would fill the disk with its requests.
        self._args, self._files, self._cache_dir = args, folder, Path(config.pb.shared_config.cache_dir)

    @cached_property
    def _folder(self) -> Path:
        identity = (replace(self._args, lr=0, revision=""), checksums(self._files))
        return self._cache_dir / "text" / hashlib.sha256(repr(identity).encode()).hexdigest()[:20]

    def encode(self, texts: pa.ChunkedArray, out: np.ndarray) -> None:
        if not self._is_cached:
            with torch.inference_mode():
                out[:] = self._encoder(texts.to_pylist()).cpu().numpy()
            return
        make_folder(self._folder, "shared_config.cache_dir")
        self._hold = Hold(self._folder)
        if not self._folder.exists():  # It was pruned just before the hold.
            return self.encode(texts, out)
        keys = np.empty(len(texts), "S16")
        for start in range(0, len(texts), _PART):
            part = texts[start : start + _PART].cast(pa.large_binary()).to_pylist()
            keys[start : start + _PART] = [hashlib.blake2b(text, digest_size=16).digest() for text in part]
        distinct, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        is_missing = np.ones(len(distinct), bool)
        for folder in self._folder.glob("part-*"):
            if not len(distinct) or not is_whole(folder):
                continue
            known, vectors = map_array(folder, "keys"), map_array(folder, "vectors")
            places = distinct.searchsorted(known).clip(max=len(distinct) - 1)
            is_there = distinct[places] == known
            out[firsts[places[is_there]]], is_missing[places[is_there]] = vectors[is_there], False
        missing = np.flatnonzero(is_missing)
        terminal.say(f"Encoding {len(missing):,} texts; {len(distinct) - len(missing):,} are cached")
        with terminal.progress("Encoding text", len(missing)) as advance, torch.inference_mode():
            for start in range(0, len(missing), _PART):
                rows = firsts[missing[start : start + _PART]]
                out[rows] = vectors = self._encoder(texts.take(rows).to_pylist(), advance).cpu().numpy()
                self._save(keys[rows], vectors)
        repeats = np.flatnonzero(firsts[inverse] != np.arange(len(keys)))
        for rows in np.array_split(repeats, len(repeats) // _PART + 1):
            out[rows] = out[firsts[inverse[rows]]]

    def _save(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        with staging(self._folder) as work:
            for name, array in (("keys", keys), ("vectors", vectors)):
                save_array(work / "part", name, array)
            seal(work / "part")
            publish(work / "part", self._folder / f"part-{uuid.uuid4().hex}")
