"""The saved model: everything needed to infer elsewhere, and nothing that runs code when it is read.

manifest.json           the model's id and origin, and the checksums of the files but config.yaml, which users may edit
config.yaml             the resolved config: the task, the split, and how each table was read
model.safetensors       the network's weights
estimators.safetensors  the other estimators and the blend's weights, if there are any
policy.json             the calibration, the threshold, and how validation's scores were spread
trained_examples.npy    a hash of each example that trained it
transforms/             the schema, its vocabularies and any text encoder
"""

import hashlib
import json
import shutil
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor, nn

from gigl_like import __version__
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, RunError, require_known_format
from gigl_like.config.load import fill_defaults, read_config
from gigl_like.config.query.settings import has_query
from gigl_like.data.store.schema import TEXT_ENCODER, Schema
from gigl_like.decisions.policy import Policy
from gigl_like.estimators.blend import Blend
from gigl_like.estimators.state import State, from_bytes, to_bytes
from gigl_like.nn.text import TextEncoder
from gigl_like.pipeline.outputs.jobs import CONFIG
from gigl_like.pipeline.outputs.migrations.model import upgrade_model, upgrade_weights
from gigl_like.runtime import remote
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.staging import checksum, make_folder, published, staging

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
_WEIGHTS, _TRAINED_EXAMPLES, _TRANSFORMS = "model.safetensors", "trained_examples.npy", "transforms"
_ESTIMATORS, _POLICY = "estimators.safetensors", "policy.json"
_READ_ATTEMPTS = 3


def save_model(folder: Path, blend: Blend, config: Config, trained_examples: np.ndarray) -> str:
    """Returns its id."""
    folder.mkdir()
    network, graph = blend.network, blend.run.graph
    trained = network.save() if blend.has_network else {}
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    weights = {name: weight.detach().cpu().contiguous().clone() for name, weight in trained.items()}
    (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights))
    if state := blend.save():
        (folder / _ESTIMATORS).write_bytes(to_bytes(state))
    (folder / _POLICY).write_text(blend.policy.to_json(), encoding="utf-8")
    np.save(folder / _TRAINED_EXAMPLES, trained_examples)
    shutil.copytree(graph.transforms_dir, folder / _TRANSFORMS)
    if tuned_encoders := [module for module in network.spec.model.modules() if isinstance(module, TextEncoder)]:
        tuned_encoders[0].save(folder / _TRANSFORMS / TEXT_ENCODER)
    (folder / CONFIG).write_text(config.to_yaml(), encoding="utf-8")
    checksums = file_checksums(folder)
    model_id = _model_id(folder, checksums)
    manifest = {
        "format": "gigl-like",
        "format_version": FORMAT_VERSION,
        "model_id": model_id,
        "package_version": __version__,
        "tables_fingerprint": graph.contents,
        "is_split_default": config.is_split_default,
        "checksums": checksums,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    return model_id


def _model_id(folder: Path, checksums: dict[str, str]) -> str:
    """A hash of what was learned. The schema's origin is left out, since it tells where the tables lay."""
    schema = json.loads((folder / (name := f"{_TRANSFORMS}/schema.json")).read_bytes()) | {"origin": ""}
    return hashlib.sha256(json.dumps(checksums | {name: schema}, sort_keys=True).encode()).hexdigest()[:16]


def file_checksums(folder: Path) -> dict[str, str]:
    """Of all that was learned, by their paths within a model's folder."""
    files = [folder / name for name in (_WEIGHTS, _ESTIMATORS, _POLICY, _TRAINED_EXAMPLES)]
    files += sorted((folder / _TRANSFORMS).rglob("*"))
    return {file.relative_to(folder).as_posix(): checksum(file) for file in files if file.is_file()}


def model_folder(config: Config, uri: str) -> Path:
    """One at a URL is fetched."""
    if remote.is_remote(source := remote.place(uri)):
        remote.download(source, config.local(uri))
    return config.local(uri)


@dataclass(frozen=True)
class SavedModel:
    """One version of a model, in today's format. A retraining that replaces its folder does not change it.

    Attributes:
        transforms_dir: A private copy, which lasts as long as this object.
        trained_examples: Ascending hashes. It is None for a model that has no such record.
        checksum: That of the network's weights, and of any other estimators.
    """

    folder: Path
    config: Config
    schema: Schema
    transforms_dir: Path
    stored_weights: dict[str, Tensor]
    estimators: State
    trained_examples: np.ndarray | None
    checksum: str
    format_version: int
    policy: Policy
    model_id: str

    @property
    def text_encoder_dir(self) -> Path:
        return self.folder / _TRANSFORMS / TEXT_ENCODER

    @classmethod
    def of(cls, config: Config) -> "SavedModel":
        return cls.load(config, model_folder(config, config.model_uri), config.model_uri)

    @classmethod
    def load(cls, config: Config, folder: Path, uri: str) -> "SavedModel":
        """Reads the folder again if it was replaced meanwhile. The transforms are copied to `config`'s cache."""
        if not (published(folder) / MANIFEST).is_file():
            raise InputError(
                f"{uri}: there is no model here. Run the trainer first, with the same output_dir, or set "
                "shared_config.trained_model_metadata.trained_model_uri."
            )
        make_folder(copies := Path(config.pb.shared_config.cache_dir, "models"), "shared_config.cache_dir")
        for _ in range(_READ_ATTEMPTS):
            version = _version_of(folder)
            with ExitStack() as cleanup:
                copy = cleanup.enter_context(staging(copies, "shared_config.cache_dir"))
                try:
                    saved = _read(published(folder), uri, copy)
                except InputError:
                    if _version_of(folder) == version:
                        raise
                    continue
                if _version_of(folder) == version:
                    weakref.finalize(saved, cleanup.pop_all().close)
                    return saved
        raise RunError(f"{uri}: the model was replaced again and again while it was read. Run the command again.")

    def weights(self, build_model: Callable[[], nn.Module]) -> dict[str, Tensor]:
        """`build_model` is called only if an earlier format's weights must be fitted to today's inputs."""
        return upgrade_weights(self.format_version, self.config, self.stored_weights, build_model)

    def require_same_on(self, ranks: Ranks) -> None:
        """All ranks take part."""
        if len(set(ranks.all_gather_object(self.model_id))) > 1:
            raise RunError(
                f"{self.folder}: the ranks loaded different models, as when a retraining has just replaced it. "
                "Check that every host sees the same model, and run the command again."
            )


def _version_of(folder: Path) -> tuple[int, int] | None:
    try:
        status = (published(folder) / MANIFEST).stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _describe_tables(config: Config) -> None:
    """Gives a query's config the tables that it compiled to, with no files behind them."""
    from gigl_like.data.query.job import describe_job, plan_of  # It imports DuckDB, which other models can do without.

    describe_job(config, plan_of(config), Path())
    fill_defaults(config)


def _read(folder: Path, uri: str, copy: Path) -> SavedModel:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        require_known_format(uri, version := manifest["format_version"], FORMAT_VERSION)
        checksums = file_checksums(folder)
        for name, expected in manifest.get("checksums", {}).items():
            if checksums.get(name) != expected:
                raise ValueError(f"{name} is {'not as it was saved' if name in checksums else 'missing'}")
        transforms, weights = copy / _TRANSFORMS, safetensors.torch.load_file(folder / _WEIGHTS)
        with remote.storage_errors(copy):
            shutil.copytree(folder / _TRANSFORMS, transforms, copy_function=shutil.copyfile)
        config = read_config(folder / CONFIG)
        config.is_split_default = manifest.get("is_split_default", False)
        upgrade_model(version, config, transforms)
        if has_query(config.pb):
            _describe_tables(config)
        schema = Schema.load(transforms)
        has_record = _TRAINED_EXAMPLES in checksums
        trained_examples = np.load(folder / _TRAINED_EXAMPLES, mmap_mode="r") if has_record else None
        estimators = from_bytes((folder / _ESTIMATORS).read_bytes()) if _ESTIMATORS in checksums else {}
        digest = checksums[_WEIGHTS] + checksums.get(_ESTIMATORS, "")
        policy = Policy.from_json((folder / _POLICY).read_text(encoding="utf-8")) if _POLICY in checksums else Policy()
        return SavedModel(
            folder,
            config,
            schema,
            transforms,
            weights,
            estimators,
            trained_examples,
            digest,
            version,
            policy,
            _model_id(folder, checksums),
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise InputError(f"{uri}: the model is damaged or incomplete: {error}. Copy it again, or retrain.") from None
