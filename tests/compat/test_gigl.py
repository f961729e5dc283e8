"""A spec and configs in GiGL's manner."""

import json

import pytest
import torch
import yaml

from gigl_like.config.errors import InputError
from gigl_like.config.load import checked_config

SPEC = """
    import torch
    import torch.distributed as dist
    from torch.distributed.algorithms.join import Join

    from gigl_like.compat import *

    class Spec(BaseTrainer, SupervisedNodeClassificationBaseInferencer):
        def __init__(self, **kwargs):
            assert kwargs == {"passes": "12", "size": "9"}
            self._passes = int(kwargs["passes"])
            sizes = dict.fromkeys(DataloaderTypes, int(kwargs["size"]))
            self._loaders = SupervisedNodeClassificationDatasetDataloaders(sizes, dict.fromkeys(DataloaderTypes, 0))
            super().__init__(**kwargs)

        def init_model(self, gbml_config_pb_wrapper, state_dict=None):
            widths = gbml_config_pb_wrapper.preprocessed_metadata_pb_wrapper.condensed_node_type_to_feature_dim_map
            self.model = TwoLayerGCN(in_dim=widths[DEFAULT_CONDENSED_NODE_TYPE], out_dim=2)
            if state_dict:
                self.model.load_state_dict(state_dict)
            return self.model

        def setup_for_training(self):
            self._adam = torch.optim.Adam(self.model.parameters(), 0.03)

        def train(self, gbml_config_pb_wrapper, device, profiler=None):
            kind = gbml_config_pb_wrapper.dataset_metadata_pb_wrapper.output_metadata_type
            assert kind == dataset_metadata_pb2.SupervisedNodeClassificationDataset
            loaders = self._loaders.get_training_dataloaders(gbml_config_pb_wrapper, GraphBackend.PYG, device)
            for number in range(self._passes):
                with Join([self.model]):
                    for batch in loaders.train_main:
                        self._adam.zero_grad()
                        logits = self.model(batch.graph)[batch.root_node_indices]
                        torch.nn.functional.cross_entropy(logits, batch.root_node_labels).backward()
                        self._adam.step()
                tf.summary.scalar("Right", self.score(loaders.val_main, device), step=number)
            Logger().info("done with %d passes", self._passes)
            torch.save((len(loaders.train_main), self._adam.state_dict()["state"]), f"rank-{get_rank()}.pt")

        @no_grad_eval
        def infer_batch(self, batch, device):
            logits = self.model(batch.graph)[batch.root_node_indices]
            return InferBatchResults(embeddings=logits, predictions=logits.argmax(dim=1))

        @no_grad_eval
        def score(self, data_loader, device):
            tally = torch.zeros(2)
            for batch in data_loader:
                is_right = self.infer_batch(batch, device).predictions == batch.root_node_labels
                tally += torch.tensor([is_right.sum(), len(batch)])
            dist.all_reduce(tally)
            return float(tally[0] / tally[1])

        def eval(self, gbml_config_pb_wrapper, device):
            loader = self._loaders.get_test_dataloaders(gbml_config_pb_wrapper, GraphBackend.PYG, device).test_main
            metric = EvalMetric.from_eval_metric_type(EvalMetricType.acc, self.score(loader, device))
            return EvalMetricsCollection([metric])
"""

CONFIG = """
    graphMetadata:
      nodeTypes: [node]
      condensedNodeTypeMap: {"0": node}
    taskMetadata:
      nodeBasedTaskMetadata: {supervisionNodeTypes: [node], labels: [y]}
    datasetConfig:
      nodes: {node: {uri: nodes.csv, features: [x]}}
      edges: [{srcNodeType: node, relation: to, dstNodeType: node, uri: edges.csv}]
      subgraphSamplerConfig: {numHops: 3, numNeighborsToSample: 4, numPositiveSamples: 1}
      splitGeneratorConfig:
        assignerClsPath: splitgenerator.lib.assigners.NodeToDatasetSplitHashingAssigner
        assignerArgs: {train_split: "0.5", val_split: "0.2", test_split: "0.3", seed: "6"}
    trainerConfig:
      trainerClsPath: gigl.src.common.modeling_task_specs.NodeClassificationModelingTaskSpec
      trainerArgs: &args {optim_lr: "2e-2", num_epochs: "3", main_sample_batch_size: "11", val_main_num_workers: "2"}
    inferencerConfig:
      inferencerArgs: *args
    sharedConfig:
      outputDir: out
      shouldSkipInference: true
      preprocessedMetadataUri: gs://a-bucket/metadata.yaml
      trainedModelMetadata:
        {trainedModelUri: kept/model, evalMetricsUri: kept/scores.json, tensorboardLogsUri: kept/curves}
    featureFlags: {anything: "1"}
"""


def test_a_gigl_spec_trains_evaluates_and_infers_on_uneven_ranks(job):
    nodes = job.communities()
    nodes |= {"y": [["no", "yes"][each] for each in nodes["y"]], "split": ["train"] * 60 + ["val"] * 25 + ["test"] * 35}
    job.write("nodes.csv", nodes)
    job.write("theirs.py", SPEC)
    job.config["trainer_config"] = {"trainerClsPath": "theirs.Spec", "trainerArgs": {"passes": 12, "size": "9"}}
    assert "done with 12 passes" in job.run(nproc=2)
    (more, first), (fewer, second) = (torch.load(job.folder / f"rank-{rank}.pt") for rank in (0, 1))
    assert (more, fewer) == (4, 3)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    right = [job.results()[key]["prediction"] == label for key, label in zip(nodes["id"][85:], nodes["y"][85:])]
    assert job.json("metrics.json")["test"]["acc"] == pytest.approx(sum(right) / 35) and sum(right) > 28
    assert b"Right" in next(job.out.glob("tensorboard/*/events*")).read_bytes()


def test_a_gigl_config_is_translated_and_honoured(job):
    job.communities()
    config = job.write("theirs.yaml", CONFIG)
    log = job.run(config=config)
    assert "preprocessed_metadata_uri, feature_flags ignored" in log and "Not running infer" in log
    resolved = yaml.safe_load((job.out / "config.yaml").read_text())
    trainer, dataset = resolved["trainer_config"], resolved["dataset_config"]
    assert [trainer[name] for name in ("cls_path", "num_epochs", "batch_size")] == ["node_classification", 3, 11]
    assert trainer["optimizer"]["args"]["lr"] == 0.02 and dataset["sampling"]["num_neighbors"] == [4, 4, 4]
    assert dataset["split"] == {"hash": {"val": 0.2, "test": 0.3, "seed": 6}}
    assert json.loads((job.folder / "kept/scores.json").read_text()) == job.json("metrics.json")
    assert list(job.folder.glob("kept/curves/*/events*")) and not (job.out / "inference").exists()
    skips = "shared_config={should_skip_training: true, should_skip_inference: false}"
    assert "Training" not in job.run(skips, config=config) and len(job.results()) == 120
    job.train(
        "shared_config.should_skip_model_evaluation=true", "trainer_config.trainer_args.num_epochs=1", config=config
    )
    assert (
        job.json("metrics.json")["test"]["acc"] is None and "num_epochs: 1\n" in (job.out / "config.yaml").read_text()
    )
    assert checked_config(job.out / "config.yaml").pb.shared_config.should_skip_model_evaluation


def test_fanouts_by_edge_type_and_our_own_field_winning(job):
    fanouts = '{("node", "to", "node"): [7, 2]}'
    job.config["trainer_config"] = {"num_epochs": 5, "trainer_args": {"num_epochs": "9", "num_neighbors": fanouts}}
    config = checked_config(job.save()).pb
    assert config.trainer_config.num_epochs == 5 and not config.trainer_config.trainer_args
    assert config.dataset_config.sampling.by_edge_type[0].num_neighbors == [7, 2]


def test_translation_leaves_a_users_own_arguments_files_and_task_alone(job):
    job.config["trainer_config"]["trainer_args"] = {"hid_dim": 32, "random_batch_size": 4}
    job.config["inferencer_config"] = {"cls_path": "mine.Spec", "inferencer_args": {"num_layers": 7}}
    config = checked_config(job.save()).pb
    assert (
        config.task_metadata.HasField("node_based_task_metadata")
        and config.inferencer_config.inferencer_args["num_layers"] == 7
    )
    assert (
        checked_config(job.save(), ["trainer_config.cls_path=mine.Spec"]).pb.trainer_config.trainer_args["hid_dim"]
        == 32
    )
    assert "would replace" in job.refused(
        "shared_config.trained_model_metadata.eval_metrics_uri=nodes.csv", command="trainer"
    )


def test_everything_that_cannot_carry_over_is_listed_with_what_to_write(job):
    config = job.write(
        "theirs.yaml",
        """\
        graphMetadata: {nodeTypes: [paper], edgeTypes: [{srcNodeType: paper, relation: cites, dstNodeType: paper}]}
        taskMetadata: {nodeBasedTaskMetadata: {supervisionNodeTypes: [paper]}}
        datasetConfig:
          splitGeneratorConfig: {splitStrategyClsPath: some.InductiveSplitStrategy}
        trainerConfig:
          command: python -m my.training
    """,
    )
    with pytest.raises(InputError) as caught:
        checked_config(config)
    split, command, _, *tables, _, labels = str(caught.value).splitlines()
    assert "split.time" in split and "line 6" in command and "ModelingTaskSpec" in command and "labels" in labels
    added = yaml.safe_load("\n".join(tables))
    assert list(added["nodes"]) == ["paper"] and added["edges"][0]["relation"] == "cites"


def test_with_tables_the_preprocessor_and_gigls_own_commands_are_passed_over_and_paths_become_fanouts(job):
    edge_type = {"srcNodeType": "node", "relation": "to", "dstNodeType": "node"}
    steps = [
        {"opName": "near", "edgeType": edge_type, "randomUniform": {"numNodesToSample": 7}},
        {"opName": "far", "inputOpNames": ["near"], "edgeType": edge_type, "randomUniform": {"numNodesToSample": 3}},
    ]
    paths = {"messagePassingPaths": {"paths": [{"rootNodeType": "node", "samplingOps": steps}]}}
    job.dataset["subgraphSamplerConfig"] = {"subgraphSamplingStrategy": paths}
    job.dataset["dataPreprocessorConfig"] = {"dataPreprocessorConfigClsPath": "my.Preprocessor"}
    job.config["trainer_config"]["command"] = "python -m examples.node_classification.homogeneous_training"
    config = checked_config(job.save())
    assert config.pb.dataset_config.sampling.by_edge_type[0].num_neighbors == [7, 3]
    assert "data_preprocessor_config" in str(config.notices) and "command" in str(config.notices)
    steps[1]["topK"] = steps[1].pop("randomUniform")
    with pytest.raises(InputError, match="only uniform sampling"):
        checked_config(job.save())
