from gigl_like.config.proto import database_pb2 as _database_pb2
from gigl_like.config.proto import dataset_pb2 as _dataset_pb2
from gigl_like.config.proto import rules_pb2 as _rules_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GbmlConfig(_message.Message):
    __slots__ = ("dataset_config", "graph_metadata", "task_metadata", "model_config", "trainer_config", "inferencer_config", "shared_config", "profiler_config", "format_version")
    DATASET_CONFIG_FIELD_NUMBER: _ClassVar[int]
    GRAPH_METADATA_FIELD_NUMBER: _ClassVar[int]
    TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    MODEL_CONFIG_FIELD_NUMBER: _ClassVar[int]
    TRAINER_CONFIG_FIELD_NUMBER: _ClassVar[int]
    INFERENCER_CONFIG_FIELD_NUMBER: _ClassVar[int]
    SHARED_CONFIG_FIELD_NUMBER: _ClassVar[int]
    PROFILER_CONFIG_FIELD_NUMBER: _ClassVar[int]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    dataset_config: _dataset_pb2.DatasetConfig
    graph_metadata: GraphMetadata
    task_metadata: TaskMetadata
    model_config: ModelConfig
    trainer_config: TrainerConfig
    inferencer_config: InferencerConfig
    shared_config: SharedConfig
    profiler_config: ProfilerConfig
    format_version: int
    def __init__(self, dataset_config: _Optional[_Union[_dataset_pb2.DatasetConfig, _Mapping]] = ..., graph_metadata: _Optional[_Union[GraphMetadata, _Mapping]] = ..., task_metadata: _Optional[_Union[TaskMetadata, _Mapping]] = ..., model_config: _Optional[_Union[ModelConfig, _Mapping]] = ..., trainer_config: _Optional[_Union[TrainerConfig, _Mapping]] = ..., inferencer_config: _Optional[_Union[InferencerConfig, _Mapping]] = ..., shared_config: _Optional[_Union[SharedConfig, _Mapping]] = ..., profiler_config: _Optional[_Union[ProfilerConfig, _Mapping]] = ..., format_version: _Optional[int] = ...) -> None: ...

class ProfilerConfig(_message.Message):
    __slots__ = ("should_enable_profiler", "profiler_log_dir")
    SHOULD_ENABLE_PROFILER_FIELD_NUMBER: _ClassVar[int]
    PROFILER_LOG_DIR_FIELD_NUMBER: _ClassVar[int]
    should_enable_profiler: bool
    profiler_log_dir: str
    def __init__(self, should_enable_profiler: bool = ..., profiler_log_dir: _Optional[str] = ...) -> None: ...

class Loading(_message.Message):
    __slots__ = ("num_workers", "prefetch")
    NUM_WORKERS_FIELD_NUMBER: _ClassVar[int]
    PREFETCH_FIELD_NUMBER: _ClassVar[int]
    num_workers: int
    prefetch: int
    def __init__(self, num_workers: _Optional[int] = ..., prefetch: _Optional[int] = ...) -> None: ...

class SplitRatio(_message.Message):
    __slots__ = ("train", "val", "test")
    TRAIN_FIELD_NUMBER: _ClassVar[int]
    VAL_FIELD_NUMBER: _ClassVar[int]
    TEST_FIELD_NUMBER: _ClassVar[int]
    train: float
    val: float
    test: float
    def __init__(self, train: _Optional[float] = ..., val: _Optional[float] = ..., test: _Optional[float] = ...) -> None: ...

class GraphMetadata(_message.Message):
    __slots__ = ("node_types", "edge_types")
    NODE_TYPES_FIELD_NUMBER: _ClassVar[int]
    EDGE_TYPES_FIELD_NUMBER: _ClassVar[int]
    node_types: _containers.RepeatedScalarFieldContainer[str]
    edge_types: _containers.RepeatedCompositeFieldContainer[EdgeType]
    def __init__(self, node_types: _Optional[_Iterable[str]] = ..., edge_types: _Optional[_Iterable[_Union[EdgeType, _Mapping]]] = ...) -> None: ...

class EdgeType(_message.Message):
    __slots__ = ("src_node_type", "relation", "dst_node_type")
    SRC_NODE_TYPE_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    DST_NODE_TYPE_FIELD_NUMBER: _ClassVar[int]
    src_node_type: str
    relation: str
    dst_node_type: str
    def __init__(self, src_node_type: _Optional[str] = ..., relation: _Optional[str] = ..., dst_node_type: _Optional[str] = ...) -> None: ...

class TaskMetadata(_message.Message):
    __slots__ = ("node_based_task_metadata", "node_anchor_based_link_prediction_task_metadata", "link_based_task_metadata", "graph_based_task_metadata", "knowledge_graph_task_metadata", "multi_task_metadata", "predictive_query")
    NODE_BASED_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    NODE_ANCHOR_BASED_LINK_PREDICTION_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    LINK_BASED_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    GRAPH_BASED_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_GRAPH_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    MULTI_TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    PREDICTIVE_QUERY_FIELD_NUMBER: _ClassVar[int]
    node_based_task_metadata: NodeBasedTaskMetadata
    node_anchor_based_link_prediction_task_metadata: NodeAnchorBasedLinkPredictionTaskMetadata
    link_based_task_metadata: LinkBasedTaskMetadata
    graph_based_task_metadata: GraphBasedTaskMetadata
    knowledge_graph_task_metadata: KnowledgeGraphTaskMetadata
    multi_task_metadata: MultiTaskMetadata
    predictive_query: _database_pb2.PredictiveQuery
    def __init__(self, node_based_task_metadata: _Optional[_Union[NodeBasedTaskMetadata, _Mapping]] = ..., node_anchor_based_link_prediction_task_metadata: _Optional[_Union[NodeAnchorBasedLinkPredictionTaskMetadata, _Mapping]] = ..., link_based_task_metadata: _Optional[_Union[LinkBasedTaskMetadata, _Mapping]] = ..., graph_based_task_metadata: _Optional[_Union[GraphBasedTaskMetadata, _Mapping]] = ..., knowledge_graph_task_metadata: _Optional[_Union[KnowledgeGraphTaskMetadata, _Mapping]] = ..., multi_task_metadata: _Optional[_Union[MultiTaskMetadata, _Mapping]] = ..., predictive_query: _Optional[_Union[_database_pb2.PredictiveQuery, _Mapping]] = ...) -> None: ...

class MultiTaskMetadata(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    def __init__(self, tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("name", "weight", "task_metadata", "cls_path", "trainer_args", "split", "batch_size", "estimators", "monitor")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    TASK_METADATA_FIELD_NUMBER: _ClassVar[int]
    CLS_PATH_FIELD_NUMBER: _ClassVar[int]
    TRAINER_ARGS_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    ESTIMATORS_FIELD_NUMBER: _ClassVar[int]
    MONITOR_FIELD_NUMBER: _ClassVar[int]
    name: str
    weight: float
    task_metadata: TaskMetadata
    cls_path: str
    trainer_args: _struct_pb2.Struct
    split: _dataset_pb2.Split
    batch_size: int
    estimators: _containers.RepeatedCompositeFieldContainer[Component]
    monitor: str
    def __init__(self, name: _Optional[str] = ..., weight: _Optional[float] = ..., task_metadata: _Optional[_Union[TaskMetadata, _Mapping]] = ..., cls_path: _Optional[str] = ..., trainer_args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., split: _Optional[_Union[_dataset_pb2.Split, _Mapping]] = ..., batch_size: _Optional[int] = ..., estimators: _Optional[_Iterable[_Union[Component, _Mapping]]] = ..., monitor: _Optional[str] = ...) -> None: ...

class NodeBasedTaskMetadata(_message.Message):
    __slots__ = ("supervision_node_types", "labels", "positive_class", "min_precision", "missing_labels", "trusted_features", "known_at", "weight", "carry")
    SUPERVISION_NODE_TYPES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_CLASS_FIELD_NUMBER: _ClassVar[int]
    MIN_PRECISION_FIELD_NUMBER: _ClassVar[int]
    MISSING_LABELS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    KNOWN_AT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CARRY_FIELD_NUMBER: _ClassVar[int]
    supervision_node_types: _containers.RepeatedScalarFieldContainer[str]
    labels: _containers.RepeatedScalarFieldContainer[str]
    positive_class: str
    min_precision: float
    missing_labels: _struct_pb2.ListValue
    trusted_features: _containers.RepeatedScalarFieldContainer[str]
    known_at: str
    weight: str
    carry: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, supervision_node_types: _Optional[_Iterable[str]] = ..., labels: _Optional[_Iterable[str]] = ..., positive_class: _Optional[str] = ..., min_precision: _Optional[float] = ..., missing_labels: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., trusted_features: _Optional[_Iterable[str]] = ..., known_at: _Optional[str] = ..., weight: _Optional[str] = ..., carry: _Optional[_Iterable[str]] = ...) -> None: ...

class LinkBasedTaskMetadata(_message.Message):
    __slots__ = ("supervision_edge_types", "labels", "positive_class", "min_precision", "missing_labels", "trusted_features", "known_at", "weight", "carry")
    SUPERVISION_EDGE_TYPES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_CLASS_FIELD_NUMBER: _ClassVar[int]
    MIN_PRECISION_FIELD_NUMBER: _ClassVar[int]
    MISSING_LABELS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    KNOWN_AT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CARRY_FIELD_NUMBER: _ClassVar[int]
    supervision_edge_types: _containers.RepeatedCompositeFieldContainer[EdgeType]
    labels: _containers.RepeatedScalarFieldContainer[str]
    positive_class: str
    min_precision: float
    missing_labels: _struct_pb2.ListValue
    trusted_features: _containers.RepeatedScalarFieldContainer[str]
    known_at: str
    weight: str
    carry: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, supervision_edge_types: _Optional[_Iterable[_Union[EdgeType, _Mapping]]] = ..., labels: _Optional[_Iterable[str]] = ..., positive_class: _Optional[str] = ..., min_precision: _Optional[float] = ..., missing_labels: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., trusted_features: _Optional[_Iterable[str]] = ..., known_at: _Optional[str] = ..., weight: _Optional[str] = ..., carry: _Optional[_Iterable[str]] = ...) -> None: ...

class GraphBasedTaskMetadata(_message.Message):
    __slots__ = ("labels", "positive_class", "min_precision", "missing_labels", "trusted_features", "known_at", "weight", "carry")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_CLASS_FIELD_NUMBER: _ClassVar[int]
    MIN_PRECISION_FIELD_NUMBER: _ClassVar[int]
    MISSING_LABELS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    KNOWN_AT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CARRY_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[str]
    positive_class: str
    min_precision: float
    missing_labels: _struct_pb2.ListValue
    trusted_features: _containers.RepeatedScalarFieldContainer[str]
    known_at: str
    weight: str
    carry: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, labels: _Optional[_Iterable[str]] = ..., positive_class: _Optional[str] = ..., min_precision: _Optional[float] = ..., missing_labels: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., trusted_features: _Optional[_Iterable[str]] = ..., known_at: _Optional[str] = ..., weight: _Optional[str] = ..., carry: _Optional[_Iterable[str]] = ...) -> None: ...

class NodeAnchorBasedLinkPredictionTaskMetadata(_message.Message):
    __slots__ = ("supervision_edge_types", "hard_negatives", "eval_negatives", "use_in_batch_negatives", "num_uniform_negatives", "num_hard_negatives", "metric_cutoffs", "num_snapshots", "repeats", "evaluate_as_of")
    SUPERVISION_EDGE_TYPES_FIELD_NUMBER: _ClassVar[int]
    HARD_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    EVAL_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    USE_IN_BATCH_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    NUM_UNIFORM_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    NUM_HARD_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    METRIC_CUTOFFS_FIELD_NUMBER: _ClassVar[int]
    NUM_SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    EVALUATE_AS_OF_FIELD_NUMBER: _ClassVar[int]
    supervision_edge_types: _containers.RepeatedCompositeFieldContainer[EdgeType]
    hard_negatives: _dataset_pb2.NegativeTable
    eval_negatives: _dataset_pb2.NegativeTable
    use_in_batch_negatives: bool
    num_uniform_negatives: int
    num_hard_negatives: int
    metric_cutoffs: _containers.RepeatedScalarFieldContainer[int]
    num_snapshots: int
    repeats: str
    evaluate_as_of: str
    def __init__(self, supervision_edge_types: _Optional[_Iterable[_Union[EdgeType, _Mapping]]] = ..., hard_negatives: _Optional[_Union[_dataset_pb2.NegativeTable, _Mapping]] = ..., eval_negatives: _Optional[_Union[_dataset_pb2.NegativeTable, _Mapping]] = ..., use_in_batch_negatives: bool = ..., num_uniform_negatives: _Optional[int] = ..., num_hard_negatives: _Optional[int] = ..., metric_cutoffs: _Optional[_Iterable[int]] = ..., num_snapshots: _Optional[int] = ..., repeats: _Optional[str] = ..., evaluate_as_of: _Optional[str] = ...) -> None: ...

class KnowledgeGraphTaskMetadata(_message.Message):
    __slots__ = ("num_uniform_negatives", "metric_cutoffs", "repeats")
    NUM_UNIFORM_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    METRIC_CUTOFFS_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    num_uniform_negatives: int
    metric_cutoffs: _containers.RepeatedScalarFieldContainer[int]
    repeats: str
    def __init__(self, num_uniform_negatives: _Optional[int] = ..., metric_cutoffs: _Optional[_Iterable[int]] = ..., repeats: _Optional[str] = ...) -> None: ...

class Component(_message.Message):
    __slots__ = ("name", "args")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    args: _struct_pb2.Struct
    def __init__(self, name: _Optional[str] = ..., args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ModelConfig(_message.Message):
    __slots__ = ("conv", "hidden_dim", "out_dim", "dropout", "norm", "residual", "text_encoder", "readout", "estimators", "node_vectors", "edge_direction", "source_vectors")
    CONV_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_DIM_FIELD_NUMBER: _ClassVar[int]
    OUT_DIM_FIELD_NUMBER: _ClassVar[int]
    DROPOUT_FIELD_NUMBER: _ClassVar[int]
    NORM_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    TEXT_ENCODER_FIELD_NUMBER: _ClassVar[int]
    READOUT_FIELD_NUMBER: _ClassVar[int]
    ESTIMATORS_FIELD_NUMBER: _ClassVar[int]
    NODE_VECTORS_FIELD_NUMBER: _ClassVar[int]
    EDGE_DIRECTION_FIELD_NUMBER: _ClassVar[int]
    SOURCE_VECTORS_FIELD_NUMBER: _ClassVar[int]
    conv: Component
    hidden_dim: int
    out_dim: int
    dropout: float
    norm: str
    residual: bool
    text_encoder: Component
    readout: _containers.RepeatedScalarFieldContainer[str]
    estimators: _containers.RepeatedCompositeFieldContainer[Component]
    node_vectors: str
    edge_direction: bool
    source_vectors: bool
    def __init__(self, conv: _Optional[_Union[Component, _Mapping]] = ..., hidden_dim: _Optional[int] = ..., out_dim: _Optional[int] = ..., dropout: _Optional[float] = ..., norm: _Optional[str] = ..., residual: bool = ..., text_encoder: _Optional[_Union[Component, _Mapping]] = ..., readout: _Optional[_Iterable[str]] = ..., estimators: _Optional[_Iterable[_Union[Component, _Mapping]]] = ..., node_vectors: _Optional[str] = ..., edge_direction: bool = ..., source_vectors: bool = ...) -> None: ...

class TrainerConfig(_message.Message):
    __slots__ = ("cls_path", "trainer_args", "num_epochs", "batch_size", "seed", "monitor", "monitor_mode", "early_stop_patience", "optimizer", "precision", "capture", "should_run_baselines", "scheduler", "ema_decay", "accumulation_steps", "max_grad_norm", "should_shard_optimizer", "val_every_num_steps", "eval_batch_size", "loading", "eval_loading", "ratio", "warm_start_uri", "trackers", "calibration", "decision", "require", "refit")
    class RequireEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    CLS_PATH_FIELD_NUMBER: _ClassVar[int]
    TRAINER_ARGS_FIELD_NUMBER: _ClassVar[int]
    NUM_EPOCHS_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    MONITOR_FIELD_NUMBER: _ClassVar[int]
    MONITOR_MODE_FIELD_NUMBER: _ClassVar[int]
    EARLY_STOP_PATIENCE_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    SHOULD_RUN_BASELINES_FIELD_NUMBER: _ClassVar[int]
    SCHEDULER_FIELD_NUMBER: _ClassVar[int]
    EMA_DECAY_FIELD_NUMBER: _ClassVar[int]
    ACCUMULATION_STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_GRAD_NORM_FIELD_NUMBER: _ClassVar[int]
    SHOULD_SHARD_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    VAL_EVERY_NUM_STEPS_FIELD_NUMBER: _ClassVar[int]
    EVAL_BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    LOADING_FIELD_NUMBER: _ClassVar[int]
    EVAL_LOADING_FIELD_NUMBER: _ClassVar[int]
    RATIO_FIELD_NUMBER: _ClassVar[int]
    WARM_START_URI_FIELD_NUMBER: _ClassVar[int]
    TRACKERS_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_FIELD_NUMBER: _ClassVar[int]
    REFIT_FIELD_NUMBER: _ClassVar[int]
    cls_path: str
    trainer_args: _struct_pb2.Struct
    num_epochs: int
    batch_size: int
    seed: int
    monitor: str
    monitor_mode: str
    early_stop_patience: int
    optimizer: Component
    precision: str
    capture: str
    should_run_baselines: bool
    scheduler: Component
    ema_decay: float
    accumulation_steps: int
    max_grad_norm: float
    should_shard_optimizer: bool
    val_every_num_steps: int
    eval_batch_size: int
    loading: Loading
    eval_loading: Loading
    ratio: SplitRatio
    warm_start_uri: str
    trackers: _containers.RepeatedCompositeFieldContainer[Component]
    calibration: str
    decision: Decision
    require: _containers.ScalarMap[str, float]
    refit: bool
    def __init__(self, cls_path: _Optional[str] = ..., trainer_args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., num_epochs: _Optional[int] = ..., batch_size: _Optional[int] = ..., seed: _Optional[int] = ..., monitor: _Optional[str] = ..., monitor_mode: _Optional[str] = ..., early_stop_patience: _Optional[int] = ..., optimizer: _Optional[_Union[Component, _Mapping]] = ..., precision: _Optional[str] = ..., capture: _Optional[str] = ..., should_run_baselines: bool = ..., scheduler: _Optional[_Union[Component, _Mapping]] = ..., ema_decay: _Optional[float] = ..., accumulation_steps: _Optional[int] = ..., max_grad_norm: _Optional[float] = ..., should_shard_optimizer: bool = ..., val_every_num_steps: _Optional[int] = ..., eval_batch_size: _Optional[int] = ..., loading: _Optional[_Union[Loading, _Mapping]] = ..., eval_loading: _Optional[_Union[Loading, _Mapping]] = ..., ratio: _Optional[_Union[SplitRatio, _Mapping]] = ..., warm_start_uri: _Optional[str] = ..., trackers: _Optional[_Iterable[_Union[Component, _Mapping]]] = ..., calibration: _Optional[str] = ..., decision: _Optional[_Union[Decision, _Mapping]] = ..., require: _Optional[_Mapping[str, float]] = ..., refit: bool = ...) -> None: ...

class Decision(_message.Message):
    __slots__ = ("flag_rate", "min_precision", "threshold")
    FLAG_RATE_FIELD_NUMBER: _ClassVar[int]
    MIN_PRECISION_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    flag_rate: float
    min_precision: float
    threshold: float
    def __init__(self, flag_rate: _Optional[float] = ..., min_precision: _Optional[float] = ..., threshold: _Optional[float] = ...) -> None: ...

class Explain(_message.Message):
    __slots__ = ("top", "only_flagged")
    TOP_FIELD_NUMBER: _ClassVar[int]
    ONLY_FLAGGED_FIELD_NUMBER: _ClassVar[int]
    top: int
    only_flagged: bool
    def __init__(self, top: _Optional[int] = ..., only_flagged: bool = ...) -> None: ...

class InferencerConfig(_message.Message):
    __slots__ = ("cls_path", "inferencer_args", "inference_batch_size", "mode", "top_k", "loading", "embedding_formats", "only_ids", "allowed_drift", "candidates", "excluded_pairs", "top_k_search", "explain", "queries", "task")
    class OnlyIdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _dataset_pb2.IdList
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_dataset_pb2.IdList, _Mapping]] = ...) -> None: ...
    CLS_PATH_FIELD_NUMBER: _ClassVar[int]
    INFERENCER_ARGS_FIELD_NUMBER: _ClassVar[int]
    INFERENCE_BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    LOADING_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_FORMATS_FIELD_NUMBER: _ClassVar[int]
    ONLY_IDS_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_DRIFT_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_PAIRS_FIELD_NUMBER: _ClassVar[int]
    TOP_K_SEARCH_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    cls_path: str
    inferencer_args: _struct_pb2.Struct
    inference_batch_size: int
    mode: str
    top_k: int
    loading: Loading
    embedding_formats: _containers.RepeatedScalarFieldContainer[str]
    only_ids: _containers.MessageMap[str, _dataset_pb2.IdList]
    allowed_drift: _containers.RepeatedScalarFieldContainer[str]
    candidates: _dataset_pb2.IdList
    excluded_pairs: _dataset_pb2.PairTable
    top_k_search: str
    explain: Explain
    queries: _dataset_pb2.QueryTable
    task: str
    def __init__(self, cls_path: _Optional[str] = ..., inferencer_args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., inference_batch_size: _Optional[int] = ..., mode: _Optional[str] = ..., top_k: _Optional[int] = ..., loading: _Optional[_Union[Loading, _Mapping]] = ..., embedding_formats: _Optional[_Iterable[str]] = ..., only_ids: _Optional[_Mapping[str, _dataset_pb2.IdList]] = ..., allowed_drift: _Optional[_Iterable[str]] = ..., candidates: _Optional[_Union[_dataset_pb2.IdList, _Mapping]] = ..., excluded_pairs: _Optional[_Union[_dataset_pb2.PairTable, _Mapping]] = ..., top_k_search: _Optional[str] = ..., explain: _Optional[_Union[Explain, _Mapping]] = ..., queries: _Optional[_Union[_dataset_pb2.QueryTable, _Mapping]] = ..., task: _Optional[str] = ...) -> None: ...

class SharedConfig(_message.Message):
    __slots__ = ("output_dir", "cache_dir", "is_graph_directed", "trained_model_metadata", "module_dirs", "gpu_memory_share", "rank_timeout_seconds", "should_skip_training", "should_skip_inference", "should_skip_model_evaluation")
    OUTPUT_DIR_FIELD_NUMBER: _ClassVar[int]
    CACHE_DIR_FIELD_NUMBER: _ClassVar[int]
    IS_GRAPH_DIRECTED_FIELD_NUMBER: _ClassVar[int]
    TRAINED_MODEL_METADATA_FIELD_NUMBER: _ClassVar[int]
    MODULE_DIRS_FIELD_NUMBER: _ClassVar[int]
    GPU_MEMORY_SHARE_FIELD_NUMBER: _ClassVar[int]
    RANK_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SHOULD_SKIP_TRAINING_FIELD_NUMBER: _ClassVar[int]
    SHOULD_SKIP_INFERENCE_FIELD_NUMBER: _ClassVar[int]
    SHOULD_SKIP_MODEL_EVALUATION_FIELD_NUMBER: _ClassVar[int]
    output_dir: str
    cache_dir: str
    is_graph_directed: bool
    trained_model_metadata: TrainedModelMetadata
    module_dirs: _containers.RepeatedScalarFieldContainer[str]
    gpu_memory_share: float
    rank_timeout_seconds: int
    should_skip_training: bool
    should_skip_inference: bool
    should_skip_model_evaluation: bool
    def __init__(self, output_dir: _Optional[str] = ..., cache_dir: _Optional[str] = ..., is_graph_directed: bool = ..., trained_model_metadata: _Optional[_Union[TrainedModelMetadata, _Mapping]] = ..., module_dirs: _Optional[_Iterable[str]] = ..., gpu_memory_share: _Optional[float] = ..., rank_timeout_seconds: _Optional[int] = ..., should_skip_training: bool = ..., should_skip_inference: bool = ..., should_skip_model_evaluation: bool = ...) -> None: ...

class TrainedModelMetadata(_message.Message):
    __slots__ = ("trained_model_uri", "eval_metrics_uri", "tensorboard_logs_uri")
    TRAINED_MODEL_URI_FIELD_NUMBER: _ClassVar[int]
    EVAL_METRICS_URI_FIELD_NUMBER: _ClassVar[int]
    TENSORBOARD_LOGS_URI_FIELD_NUMBER: _ClassVar[int]
    trained_model_uri: str
    eval_metrics_uri: str
    tensorboard_logs_uri: str
    def __init__(self, trained_model_uri: _Optional[str] = ..., eval_metrics_uri: _Optional[str] = ..., tensorboard_logs_uri: _Optional[str] = ...) -> None: ...
