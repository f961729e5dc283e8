from .config.config import Config as Config
from .config.errors import InputError as InputError
from .config.errors import RunError as RunError
from .data.store.config_wrapper import GbmlConfigPbWrapper as GbmlConfigPbWrapper
from .pipeline.api import InferResult as InferResult
from .pipeline.api import PrepareResult as PrepareResult
from .pipeline.api import TrainResult as TrainResult
from .pipeline.api import from_pyg as from_pyg
from .pipeline.api import infer as infer
from .pipeline.api import load_config as load_config
from .pipeline.api import prepare as prepare
from .pipeline.api import train as train
from .runtime.trackers import Tracker as Tracker
from .sampling.batch.batch import Batch as Batch
from .sampling.batch.edge_batch import EdgeBatch as EdgeBatch
from .sampling.batch.graph_batch import GraphBatch as GraphBatch
from .sampling.batch.link_batch import LinkBatch as LinkBatch
from .serving.explain import Explanation as Explanation
from .serving.predictor import Prediction as Prediction
from .serving.predictor import Predictor as Predictor
from .serving.predictor import Recommendation as Recommendation
from .tasks.results import EvalMetric as EvalMetric
from .tasks.results import EvalMetricsCollection as EvalMetricsCollection
from .tasks.results import InferBatchResults as InferBatchResults
from .tasks.spec import ModelingTaskSpec as ModelingTaskSpec

__version__: str
