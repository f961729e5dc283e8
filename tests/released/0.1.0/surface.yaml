gigl_like.Batch: {}
gigl_like.Batch.__len__: {}
gigl_like.Batch.graph: {}
gigl_like.Batch.labels: {}
gigl_like.Batch.root_node_indices: {}
gigl_like.Batch.root_node_labels: {}
gigl_like.Batch.root_node_type: {}
gigl_like.Config: {}
gigl_like.Config.pb: {}
gigl_like.Config.to_yaml: {}
gigl_like.EdgeBatch: {bases: [gigl_like.Batch, gigl_like.compat.SupervisedNodeClassificationBatch]}
gigl_like.EdgeBatch.dst_indices: {}
gigl_like.EdgeBatch.edge_type: {}
gigl_like.EdgeBatch.features: {}
gigl_like.EvalMetric: {}
gigl_like.EvalMetric(): {}
gigl_like.EvalMetric() > name: {position: 0, required: true}
gigl_like.EvalMetric() > value: {position: 1, required: true}
gigl_like.EvalMetric.name: {}
gigl_like.EvalMetric.value: {}
gigl_like.EvalMetricsCollection: {}
gigl_like.EvalMetricsCollection(): {}
gigl_like.EvalMetricsCollection() > metrics: {default: (), position: 0}
gigl_like.EvalMetricsCollection.add_metric: {}
gigl_like.EvalMetricsCollection.add_metric > model_metric: {position: 0, required: true}
gigl_like.EvalMetricsCollection.metrics: {}
gigl_like.Explanation: {}
gigl_like.Explanation.columns: {}
gigl_like.Explanation.nodes: {}
gigl_like.Explanation.value: {}
gigl_like.GbmlConfigPbWrapper: {}
gigl_like.GbmlConfigPbWrapper.class_counts: {}
gigl_like.GbmlConfigPbWrapper.classes: {}
gigl_like.GbmlConfigPbWrapper.edge_feature_dims: {}
gigl_like.GbmlConfigPbWrapper.feature_dims: {}
gigl_like.GbmlConfigPbWrapper.gbml_config_pb: {}
gigl_like.GbmlConfigPbWrapper.graph_feature_dim: {}
gigl_like.GbmlConfigPbWrapper.label_means: {}
gigl_like.GbmlConfigPbWrapper.label_names: {}
gigl_like.GbmlConfigPbWrapper.label_stds: {}
gigl_like.GbmlConfigPbWrapper.min_precision: {}
gigl_like.GbmlConfigPbWrapper.positive_classes: {}
gigl_like.GbmlConfigPbWrapper.supervision_edge_types: {}
gigl_like.GraphBatch: {bases: [gigl_like.Batch, gigl_like.compat.SupervisedNodeClassificationBatch]}
gigl_like.GraphBatch.features: {}
gigl_like.InferBatchResults: {}
gigl_like.InferBatchResults(): {}
gigl_like.InferBatchResults() > embeddings: {default: None, position: 0}
gigl_like.InferBatchResults() > predictions: {default: None, position: 1}
gigl_like.InferBatchResults.embeddings: {}
gigl_like.InferBatchResults.predictions: {}
gigl_like.InferResult: {}
gigl_like.InferResult.edges: {}
gigl_like.InferResult.examples: {}
gigl_like.InferResult.examples > node_type: {default: None, position: 0}
gigl_like.InferResult.graphs: {}
gigl_like.InferResult.nodes: {}
gigl_like.InferResult.nodes > node_type: {default: None, position: 0}
gigl_like.InferResult.top_k: {}
gigl_like.InferResult.uri: {}
gigl_like.InputError: {}
gigl_like.LinkBatch: {bases: [gigl_like.Batch, gigl_like.compat.SupervisedNodeClassificationBatch]}
gigl_like.LinkBatch.candidate_indices: {}
gigl_like.LinkBatch.edge_type: {}
gigl_like.LinkBatch.hard_negatives: {}
gigl_like.LinkBatch.is_negative: {}
gigl_like.LinkBatch.log_frequency: {}
gigl_like.LinkBatch.positives: {}
gigl_like.ModelingTaskSpec: {}
gigl_like.ModelingTaskSpec(): {}
gigl_like.ModelingTaskSpec() > **: {}
gigl_like.ModelingTaskSpec.Args: {}
gigl_like.ModelingTaskSpec.args: {}
gigl_like.ModelingTaskSpec.build_model: {}
gigl_like.ModelingTaskSpec.build_model > config: {position: 0, required: true}
gigl_like.ModelingTaskSpec.config: {}
gigl_like.ModelingTaskSpec.data_loader: {}
gigl_like.ModelingTaskSpec.data_loader > split: {position: 0, required: true}
gigl_like.ModelingTaskSpec.eval: {}
gigl_like.ModelingTaskSpec.eval > gbml_config_pb_wrapper: {position: 0, required: true}
gigl_like.ModelingTaskSpec.eval > device: {position: 1, required: true}
gigl_like.ModelingTaskSpec.infer_batch: {}
gigl_like.ModelingTaskSpec.infer_batch > batch: {position: 0, required: true}
gigl_like.ModelingTaskSpec.infer_batch > device: {position: 1, required: true}
gigl_like.ModelingTaskSpec.init_model: {}
gigl_like.ModelingTaskSpec.init_model > gbml_config_pb_wrapper: {position: 0, required: true}
gigl_like.ModelingTaskSpec.init_model > state_dict: {default: None, position: 1}
gigl_like.ModelingTaskSpec.label_kind: {}
gigl_like.ModelingTaskSpec.link_scores: {}
gigl_like.ModelingTaskSpec.link_scores > src: {position: 0, required: true}
gigl_like.ModelingTaskSpec.link_scores > dst: {position: 1, required: true}
gigl_like.ModelingTaskSpec.link_scores > edge_type: {position: 2, required: true}
gigl_like.ModelingTaskSpec.loss: {}
gigl_like.ModelingTaskSpec.loss > batch: {position: 0, required: true}
gigl_like.ModelingTaskSpec.metrics: {}
gigl_like.ModelingTaskSpec.metrics > predictions: {position: 0, required: true}
gigl_like.ModelingTaskSpec.metrics > labels: {position: 1, required: true}
gigl_like.ModelingTaskSpec.model: {}
gigl_like.ModelingTaskSpec.optimizer: {}
gigl_like.ModelingTaskSpec.prediction_columns: {}
gigl_like.ModelingTaskSpec.prediction_columns > predictions: {position: 0, required: true}
gigl_like.ModelingTaskSpec.score: {}
gigl_like.ModelingTaskSpec.score > data_loader: {position: 0, required: true}
gigl_like.ModelingTaskSpec.score > device: {position: 1, required: true}
gigl_like.ModelingTaskSpec.setup_for_training: {}
gigl_like.ModelingTaskSpec.train: {}
gigl_like.ModelingTaskSpec.train > gbml_config_pb_wrapper: {position: 0, required: true}
gigl_like.ModelingTaskSpec.train > device: {position: 1, required: true}
gigl_like.ModelingTaskSpec.train > profiler: {default: None, position: 2}
gigl_like.Prediction: {}
gigl_like.Prediction.embedding: {}
gigl_like.Prediction.id: {}
gigl_like.Prediction.is_new: {}
gigl_like.Prediction.other: {}
gigl_like.Prediction.prediction: {}
gigl_like.Prediction.probabilities: {}
gigl_like.Predictor: {}
gigl_like.Predictor(): {}
gigl_like.Predictor() > config: {position: 0, required: true}
gigl_like.Predictor() > device: {default: '''auto'''}
gigl_like.Predictor.classes: {}
gigl_like.Predictor.explain: {}
gigl_like.Predictor.explain > id: {position: 0, required: true}
gigl_like.Predictor.explain > node_type: {default: None, position: 1}
gigl_like.Predictor.explain > dst: {default: None}
gigl_like.Predictor.explain > relation: {default: None}
gigl_like.Predictor.explain > limit: {default: '10'}
gigl_like.Predictor.predict: {}
gigl_like.Predictor.predict > ids: {position: 0, required: true}
gigl_like.Predictor.predict > node_type: {default: None, position: 1}
gigl_like.Predictor.predict_new: {}
gigl_like.Predictor.predict_new > row: {position: 0, required: true}
gigl_like.Predictor.predict_new > edges: {default: None, position: 1}
gigl_like.Predictor.predict_new > node_type: {default: None, position: 2}
gigl_like.Predictor.top_k: {}
gigl_like.Predictor.top_k > id: {position: 0, required: true}
gigl_like.Predictor.top_k > k: {default: '10', position: 1}
gigl_like.Predictor.top_k > relation: {default: None, position: 2}
gigl_like.Predictor.top_k_new: {}
gigl_like.Predictor.top_k_new > row: {position: 0, required: true}
gigl_like.Predictor.top_k_new > edges: {default: None, position: 1}
gigl_like.Predictor.top_k_new > k: {default: '10', position: 2}
gigl_like.Predictor.top_k_new > relation: {default: None, position: 3}
gigl_like.PrepareResult: {}
gigl_like.PrepareResult.num_edges: {}
gigl_like.PrepareResult.num_nodes: {}
gigl_like.PrepareResult.splits: {}
gigl_like.PrepareResult.statistics: {}
gigl_like.Recommendation: {}
gigl_like.Recommendation.id: {}
gigl_like.Recommendation.score: {}
gigl_like.RunError: {}
gigl_like.Tracker: {}
gigl_like.Tracker.finish: {}
gigl_like.Tracker.finish > model_dir: {position: 0, required: true}
gigl_like.Tracker.log: {}
gigl_like.Tracker.log > metrics: {position: 0, required: true}
gigl_like.Tracker.log > step: {position: 1, required: true}
gigl_like.Tracker.start: {}
gigl_like.Tracker.start > output_dir: {position: 0, required: true}
gigl_like.Tracker.start > parameters: {position: 1, required: true}
gigl_like.Tracker.start > statistics: {position: 2, required: true}
gigl_like.TrainResult: {}
gigl_like.TrainResult.baselines: {}
gigl_like.TrainResult.model_uri: {}
gigl_like.TrainResult.report_uri: {}
gigl_like.TrainResult.test: {}
gigl_like.TrainResult.val: {}
gigl_like.from_pyg: {}
gigl_like.from_pyg > data: {position: 0, required: true}
gigl_like.infer: {}
gigl_like.infer > config: {position: 0, required: true}
gigl_like.infer > nproc: {default: '1'}
gigl_like.infer > device: {default: '''auto'''}
gigl_like.load_config: {}
gigl_like.load_config > source: {position: 0, required: true}
gigl_like.load_config > overrides: {default: None, position: 1}
gigl_like.prepare: {}
gigl_like.prepare > config: {position: 0, required: true}
gigl_like.prepare > device: {default: '''auto'''}
gigl_like.train: {}
gigl_like.train > config: {position: 0, required: true}
gigl_like.train > nproc: {default: '1'}
gigl_like.train > device: {default: '''auto'''}
gigl_like.nn.Encoder: {}
gigl_like.nn.Encoder(): {}
gigl_like.nn.Encoder() > config: {position: 0, required: true}
gigl_like.nn.Encoder.embed_nodes: {}
gigl_like.nn.Encoder.embed_nodes > batch: {position: 0, required: true}
gigl_like.nn.Encoder.embed_nodes > inputs: {default: None, position: 1}
gigl_like.nn.Encoder.forward: {}
gigl_like.nn.Encoder.forward > batch: {position: 0, required: true}
gigl_like.nn.Encoder.forward > inputs: {default: None, position: 1}
gigl_like.nn.Encoder.node_inputs: {}
gigl_like.nn.Encoder.out_dim: {}
gigl_like.nn.NodeInputs: {}
gigl_like.nn.NodeInputs(): {}
gigl_like.nn.NodeInputs() > config: {position: 0, required: true}
gigl_like.nn.NodeInputs.dims: {}
gigl_like.nn.NodeInputs.forward: {}
gigl_like.nn.NodeInputs.forward > batch: {position: 0, required: true}
gigl_like.tasks.ContrastivePretraining: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.ContrastivePretraining(): {}
gigl_like.tasks.ContrastivePretraining() > **: {}
gigl_like.tasks.ContrastivePretraining.Args: {}
gigl_like.tasks.ContrastivePretraining.Args > mask_rate: {default: '0.3', position: 0}
gigl_like.tasks.ContrastivePretraining.Args > temperature: {default: '0.5', position: 1}
gigl_like.tasks.EdgeClassification: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.EdgeClassification(): {}
gigl_like.tasks.EdgeClassification() > **: {}
gigl_like.tasks.EdgeClassification.Args: {}
gigl_like.tasks.EdgeClassification.Args > class_weights: {choices: [none, balanced], default: '''none''', position: 0}
gigl_like.tasks.EdgeClassification.Args > focal_gamma: {default: '0.0', position: 1}
gigl_like.tasks.EdgeRegression: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.EdgeRegression(): {}
gigl_like.tasks.EdgeRegression() > **: {}
gigl_like.tasks.EdgeRegression.Args: {}
gigl_like.tasks.GraphClassification: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.GraphClassification(): {}
gigl_like.tasks.GraphClassification() > **: {}
gigl_like.tasks.GraphClassification.Args: {}
gigl_like.tasks.GraphClassification.Args > class_weights: {choices: [none, balanced], default: '''none''', position: 0}
gigl_like.tasks.GraphClassification.Args > focal_gamma: {default: '0.0', position: 1}
gigl_like.tasks.GraphRegression: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.GraphRegression(): {}
gigl_like.tasks.GraphRegression() > **: {}
gigl_like.tasks.GraphRegression.Args: {}
gigl_like.tasks.LinkPrediction: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.LinkPrediction(): {}
gigl_like.tasks.LinkPrediction() > **: {}
gigl_like.tasks.LinkPrediction.Args: {}
gigl_like.tasks.LinkPrediction.Args > decoder: {choices: [gated_cosine, cosine, dot, mlp], default: '''gated_cosine''', position: 0}
gigl_like.tasks.LinkPrediction.Args > loss: {choices: [retrieval, margin, binary], default: '''retrieval''', position: 1}
gigl_like.tasks.LinkPrediction.Args > temperature: {default: None, position: 2}
gigl_like.tasks.LinkPrediction.Args > margin: {default: '1.0', position: 3}
gigl_like.tasks.LinkPrediction.Args > correct_frequency: {default: 'True', position: 4}
gigl_like.tasks.LinkPrediction.Args > num_negatives: {default: None, position: 5}
gigl_like.tasks.MaskedPretraining: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.MaskedPretraining(): {}
gigl_like.tasks.MaskedPretraining() > **: {}
gigl_like.tasks.MaskedPretraining.Args: {}
gigl_like.tasks.MaskedPretraining.Args > mask_rate: {default: '0.5', position: 0}
gigl_like.tasks.NodeClassification: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.NodeClassification(): {}
gigl_like.tasks.NodeClassification() > **: {}
gigl_like.tasks.NodeClassification.Args: {}
gigl_like.tasks.NodeClassification.Args > class_weights: {choices: [none, balanced], default: '''none''', position: 0}
gigl_like.tasks.NodeClassification.Args > focal_gamma: {default: '0.0', position: 1}
gigl_like.tasks.NodeRegression: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.tasks.NodeRegression(): {}
gigl_like.tasks.NodeRegression() > **: {}
gigl_like.tasks.NodeRegression.Args: {}
gigl_like.compat.DEFAULT_CONDENSED_NODE_TYPE: {}
gigl_like.compat.BaseInferencer: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.compat.BaseInferencer(): {}
gigl_like.compat.BaseInferencer() > **: {}
gigl_like.compat.BaseInferencer.Args: {}
gigl_like.compat.BaseTrainer: {bases: [gigl_like.ModelingTaskSpec]}
gigl_like.compat.BaseTrainer(): {}
gigl_like.compat.BaseTrainer() > **: {}
gigl_like.compat.BaseTrainer.Args: {}
gigl_like.compat.DataloaderTypes: {}
gigl_like.compat.DataloaderTypes.test_main: {}
gigl_like.compat.DataloaderTypes.train_main: {}
gigl_like.compat.DataloaderTypes.val_main: {}
gigl_like.compat.DatasetMetadataPbWrapper: {}
gigl_like.compat.DatasetMetadataPbWrapper.output_metadata_type: {}
gigl_like.compat.EvalMetric: {bases: [gigl_like.EvalMetric]}
gigl_like.compat.EvalMetric(): {}
gigl_like.compat.EvalMetric() > name: {position: 0, required: true}
gigl_like.compat.EvalMetric() > value: {position: 1, required: true}
gigl_like.compat.EvalMetric.from_eval_metric_type: {}
gigl_like.compat.EvalMetric.from_eval_metric_type > eval_metric_type: {position: 0, required: true}
gigl_like.compat.EvalMetric.from_eval_metric_type > value: {position: 1, required: true}
gigl_like.compat.EvalMetricType: {}
gigl_like.compat.EvalMetricType.acc: {}
gigl_like.compat.EvalMetricType.hits: {}
gigl_like.compat.EvalMetricType.loss: {}
gigl_like.compat.EvalMetricType.mrr: {}
gigl_like.compat.EvalMetricsCollection: {}
gigl_like.compat.EvalMetricsCollection(): {}
gigl_like.compat.EvalMetricsCollection() > metrics: {default: (), position: 0}
gigl_like.compat.EvalMetricsCollection.add_metric: {}
gigl_like.compat.EvalMetricsCollection.add_metric > model_metric: {position: 0, required: true}
gigl_like.compat.EvalMetricsCollection.metrics: {}
gigl_like.compat.GbmlConfigPbWrapper: {bases: [gigl_like.GbmlConfigPbWrapper]}
gigl_like.compat.GbmlConfigPbWrapper.dataset_metadata_pb_wrapper: {}
gigl_like.compat.GbmlConfigPbWrapper.preprocessed_metadata_pb_wrapper: {}
gigl_like.compat.GraphBackend: {}
gigl_like.compat.GraphBackend.PYG: {}
gigl_like.compat.InferBatchResults: {}
gigl_like.compat.InferBatchResults(): {}
gigl_like.compat.InferBatchResults() > embeddings: {default: None, position: 0}
gigl_like.compat.InferBatchResults() > predictions: {default: None, position: 1}
gigl_like.compat.InferBatchResults.embeddings: {}
gigl_like.compat.InferBatchResults.predictions: {}
gigl_like.compat.Logger: {}
gigl_like.compat.Logger(): {}
gigl_like.compat.Logger() > name: {default: '''gigl''', position: 0}
gigl_like.compat.PreprocessedMetadataPbWrapper: {}
gigl_like.compat.PreprocessedMetadataPbWrapper.condensed_edge_type_to_feature_dim_map: {}
gigl_like.compat.PreprocessedMetadataPbWrapper.condensed_node_type_to_feature_dim_map: {}
gigl_like.compat.SupervisedNodeClassificationBaseInferencer: {bases: [gigl_like.ModelingTaskSpec, gigl_like.compat.BaseInferencer]}
gigl_like.compat.SupervisedNodeClassificationBaseInferencer(): {}
gigl_like.compat.SupervisedNodeClassificationBaseInferencer() > **: {}
gigl_like.compat.SupervisedNodeClassificationBaseInferencer.Args: {}
gigl_like.compat.SupervisedNodeClassificationBatch: {}
gigl_like.compat.SupervisedNodeClassificationBatch.__len__: {}
gigl_like.compat.SupervisedNodeClassificationBatch.graph: {}
gigl_like.compat.SupervisedNodeClassificationBatch.labels: {}
gigl_like.compat.SupervisedNodeClassificationBatch.root_node_indices: {}
gigl_like.compat.SupervisedNodeClassificationBatch.root_node_labels: {}
gigl_like.compat.SupervisedNodeClassificationBatch.root_node_type: {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders: {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders(): {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders() > batch_size_map: {position: 0, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders() > num_workers_map: {position: 1, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.cleanup_dataloaders: {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders: {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > gbml_config_pb_wrapper: {position: 0, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > graph_backend: {position: 1, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > device: {position: 2, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders: {}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > gbml_config_pb_wrapper: {position: 0, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > graph_backend: {position: 1, required: true}
gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > device: {position: 2, required: true}
gigl_like.compat.TorchProfiler: {}
gigl_like.compat.TwoLayerGCN: {}
gigl_like.compat.TwoLayerGCN(): {}
gigl_like.compat.TwoLayerGCN() > in_dim: {position: 0, required: true}
gigl_like.compat.TwoLayerGCN() > out_dim: {position: 1, required: true}
gigl_like.compat.TwoLayerGCN() > hid_dim: {default: '16', position: 2}
gigl_like.compat.TwoLayerGCN() > is_training: {default: 'True', position: 3}
gigl_like.compat.TwoLayerGCN() > should_l2_normalize_output: {default: 'False', position: 4}
gigl_like.compat.TwoLayerGCN() > **: {}
gigl_like.compat.TwoLayerGCN.forward: {}
gigl_like.compat.TwoLayerGCN.forward > data: {position: 0, required: true}
gigl_like.compat.TwoLayerGCN.graph_backend: {}
gigl_like.compat.dataset_metadata_pb2: {}
gigl_like.compat.get_rank: {}
gigl_like.compat.get_world_size: {}
gigl_like.compat.is_distributed_available_and_initialized: {}
gigl_like.compat.no_grad_eval: {}
gigl_like.compat.no_grad_eval > method: {position: 0, required: true}
gigl_like.compat.tf: {}
extra text: {}
extra chem: {}
extra serve: {}
extra explain: {}
extra s3: {}
extra gcs: {}
extra mlflow: {}
command gigl-like: {}
command gigl-like run: {}
command gigl-like run > --gbml-config: {required: true}
command gigl-like run > --set: {default: '[]'}
command gigl-like run > --nproc: {default: '1'}
command gigl-like run > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like validate: {}
command gigl-like validate > --gbml-config: {required: true}
command gigl-like validate > --set: {default: '[]'}
command gigl-like validate > --nproc: {default: '1'}
command gigl-like validate > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like prepare: {}
command gigl-like prepare > --gbml-config: {required: true}
command gigl-like prepare > --set: {default: '[]'}
command gigl-like prepare > --nproc: {default: '1'}
command gigl-like prepare > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like evaluate: {}
command gigl-like evaluate > --gbml-config: {required: true}
command gigl-like evaluate > --set: {default: '[]'}
command gigl-like evaluate > --nproc: {default: '1'}
command gigl-like evaluate > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like evaluate > --split: {choices: [train, val, test], default: test}
command gigl-like sweep: {}
command gigl-like sweep > --gbml-config: {required: true}
command gigl-like sweep > --set: {default: '[]'}
command gigl-like sweep > --nproc: {default: '1'}
command gigl-like sweep > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like sweep > --vary: {default: '[]'}
command gigl-like sweep > --seeds: {default: '[0, 1, 2]'}
command gigl-like sweep > --trials: {}
command gigl-like check-spec: {}
command gigl-like check-spec > --gbml-config: {required: true}
command gigl-like check-spec > --set: {default: '[]'}
command gigl-like check-spec > --nproc: {default: '1'}
command gigl-like check-spec > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like serve: {}
command gigl-like serve > --gbml-config: {required: true}
command gigl-like serve > --set: {default: '[]'}
command gigl-like serve > --nproc: {default: '1'}
command gigl-like serve > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like serve > --host: {default: 127.0.0.1}
command gigl-like serve > --port: {default: '8000'}
command gigl-like init: {}
command gigl-like init > tables: {required: true, values: +}
command gigl-like init > --label: {default: '[]'}
command gigl-like init > --output: {default: gbml_config.yaml}
command gigl-like demo: {}
command gigl-like demo > --nproc: {default: '1'}
command gigl-like demo > --device: {choices: [auto, cpu, cuda], default: auto}
command gigl-like > --version: {values: 0}
command trainer: {}
command trainer > --gbml-config: {required: true}
command trainer > --set: {default: '[]'}
command trainer > --nproc: {default: '1'}
command trainer > --device: {choices: [auto, cpu, cuda], default: auto}
command trainer > --version: {values: 0}
command inferencer: {}
command inferencer > --gbml-config: {required: true}
command inferencer > --set: {default: '[]'}
command inferencer > --nproc: {default: '1'}
command inferencer > --device: {choices: [auto, cpu, cuda], default: auto}
command inferencer > --version: {values: 0}
route GET /health: {gives: object}
route GET /v1/classes: {gives: array}
route POST /v1/predict: {gives: array}
route POST /v1/predict > ids: {required: true}
route POST /v1/predict > node_type: {}
route POST /v1/predict gives id: {}
route POST /v1/predict gives is_new: {}
route POST /v1/predict gives embedding: {}
route POST /v1/predict gives prediction: {}
route POST /v1/predict gives probabilities: {}
route POST /v1/predict gives other: {}
route POST /v1/predict-new: {gives: object}
route POST /v1/predict-new > row: {required: true}
route POST /v1/predict-new > edges: {default: {}}
route POST /v1/predict-new > node_type: {}
route POST /v1/predict-new gives id: {}
route POST /v1/predict-new gives is_new: {}
route POST /v1/predict-new gives embedding: {}
route POST /v1/predict-new gives prediction: {}
route POST /v1/predict-new gives probabilities: {}
route POST /v1/predict-new gives other: {}
route POST /v1/top-k: {gives: array}
route POST /v1/top-k > id: {required: true}
route POST /v1/top-k > k: {default: 10}
route POST /v1/top-k > relation: {}
route POST /v1/top-k gives id: {}
route POST /v1/top-k gives score: {}
route POST /v1/top-k-new: {gives: array}
route POST /v1/top-k-new > row: {required: true}
route POST /v1/top-k-new > edges: {default: {}}
route POST /v1/top-k-new > k: {default: 10}
route POST /v1/top-k-new > relation: {}
route POST /v1/top-k-new gives id: {}
route POST /v1/top-k-new gives score: {}
route POST /v1/explain: {gives: object}
route POST /v1/explain > id: {required: true}
route POST /v1/explain > node_type: {}
route POST /v1/explain > dst: {}
route POST /v1/explain > relation: {}
route POST /v1/explain > limit: {default: 10}
route POST /v1/explain gives value: {}
route POST /v1/explain gives nodes: {}
route POST /v1/explain gives columns: {}
message gigl_like.v1.GbmlConfig: {}
message gigl_like.v1.GbmlConfig > dataset_config: {form: optional, number: 1, required: true, type: gigl_like.v1.DatasetConfig}
message gigl_like.v1.DatasetConfig: {}
message gigl_like.v1.DatasetConfig > nodes: {form: map, number: 1, type: gigl_like.v1.NodeTable}
message gigl_like.v1.NodeTable: {}
message gigl_like.v1.NodeTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.NodeTable > id: {default: id, form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.NodeTable > features: {form: list, number: 3, type: TYPE_STRING}
message gigl_like.v1.NodeTable > categorical: {form: list, number: 4, type: TYPE_STRING}
message gigl_like.v1.NodeTable > scaling: {choices: [standard, none], default: standard, form: optional, number: 5, type: TYPE_STRING}
message gigl_like.v1.NodeTable > on_duplicate_id: {choices: [error, keep_first, keep_last], default: error, form: optional, number: 6, type: TYPE_STRING}
message gigl_like.v1.NodeTable > time: {form: optional, number: 7, type: TYPE_STRING}
message gigl_like.v1.NodeTable > text: {form: list, number: 8, type: TYPE_STRING}
message gigl_like.v1.NodeTable > graph_id: {form: optional, number: 9, type: TYPE_STRING}
message gigl_like.v1.NodeTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.NodeTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.NodeTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.NodeTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.NodeTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.DatasetConfig > edges: {form: list, number: 2, type: gigl_like.v1.EdgeTable}
message gigl_like.v1.EdgeTable: {}
message gigl_like.v1.EdgeTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > src_node_type: {number: 6, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > relation: {number: 7, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > dst_node_type: {number: 8, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > src: {default: src, form: optional, number: 9, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > dst: {default: dst, form: optional, number: 10, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > features: {form: list, number: 3, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > categorical: {form: list, number: 4, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > scaling: {choices: [standard, none], default: standard, form: optional, number: 5, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > weight: {form: optional, number: 11, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > on_unknown_node: {choices: [error, drop], default: error, form: optional, number: 12, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > parallel_edges: {choices: [keep, sum], default: keep, form: optional, number: 13, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > time: {form: optional, number: 14, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > mirrors_targets: {form: optional, number: 15, type: TYPE_BOOL}
message gigl_like.v1.EdgeTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.EdgeTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.DatasetConfig > split: {form: optional, number: 3, type: gigl_like.v1.Split}
message gigl_like.v1.Split: {}
message gigl_like.v1.Split > hash: {form: optional, number: 1, oneof: kind, type: gigl_like.v1.HashSplit}
message gigl_like.v1.HashSplit: {}
message gigl_like.v1.HashSplit > val: {at_least: 0.0, below: 1.0, default: '0.1', form: optional, number: 1, type: TYPE_DOUBLE}
message gigl_like.v1.HashSplit > test: {at_least: 0.0, below: 1.0, default: '0.1', form: optional, number: 2, type: TYPE_DOUBLE}
message gigl_like.v1.HashSplit > seed: {default: '0', form: optional, number: 3, type: TYPE_INT32}
message gigl_like.v1.Split > column: {form: optional, number: 2, oneof: kind, type: TYPE_STRING}
message gigl_like.v1.Split > table: {form: optional, number: 3, oneof: kind, type: gigl_like.v1.SplitTable}
message gigl_like.v1.SplitTable: {}
message gigl_like.v1.SplitTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.SplitTable > id: {default: id, form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.SplitTable > column: {default: split, form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.SplitTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.SplitTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.SplitTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.SplitTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.SplitTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.Split > time: {form: optional, number: 4, oneof: kind, type: gigl_like.v1.TimeSplit}
message gigl_like.v1.TimeSplit: {}
message gigl_like.v1.TimeSplit > val: {number: 1, required: true, type: TYPE_STRING}
message gigl_like.v1.TimeSplit > test: {number: 2, required: true, type: TYPE_STRING}
message gigl_like.v1.Split > scaffold: {form: optional, number: 5, oneof: kind, type: gigl_like.v1.ScaffoldSplit}
message gigl_like.v1.ScaffoldSplit: {}
message gigl_like.v1.ScaffoldSplit > val: {at_least: 0.0, below: 1.0, default: '0.1', form: optional, number: 1, type: TYPE_DOUBLE}
message gigl_like.v1.ScaffoldSplit > test: {at_least: 0.0, below: 1.0, default: '0.1', form: optional, number: 2, type: TYPE_DOUBLE}
message gigl_like.v1.Split > files: {form: optional, number: 6, oneof: kind, type: gigl_like.v1.FileSplit}
message gigl_like.v1.FileSplit: {}
message gigl_like.v1.FileSplit > train: {form: optional, number: 1, type: TYPE_STRING}
message gigl_like.v1.FileSplit > val: {form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.FileSplit > test: {form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.DatasetConfig > sampling: {form: optional, number: 4, type: gigl_like.v1.Sampling}
message gigl_like.v1.Sampling: {}
message gigl_like.v1.Sampling > num_neighbors: {at_least: -1.0, form: list, number: 1, type: TYPE_INT32}
message gigl_like.v1.Sampling > strategy: {choices: [uniform, weighted, recent], form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.Sampling > by_edge_type: {form: list, number: 3, type: gigl_like.v1.EdgeTypeSampling}
message gigl_like.v1.EdgeTypeSampling: {}
message gigl_like.v1.EdgeTypeSampling > src_node_type: {number: 1, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTypeSampling > relation: {number: 2, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTypeSampling > dst_node_type: {number: 3, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeTypeSampling > num_neighbors: {at_least: -1.0, form: list, number: 4, required: true, type: TYPE_INT32}
message gigl_like.v1.Sampling > window: {form: optional, number: 4, type: TYPE_STRING}
message gigl_like.v1.DatasetConfig > memory_limit: {form: optional, number: 5, type: TYPE_STRING}
message gigl_like.v1.DatasetConfig > label_tables: {form: map, number: 6, type: gigl_like.v1.LabelTable}
message gigl_like.v1.LabelTable: {}
message gigl_like.v1.LabelTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.LabelTable > id: {default: id, form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.LabelTable > time: {default: time, form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.LabelTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.LabelTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.LabelTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.LabelTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.LabelTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.DatasetConfig > graphs: {form: optional, number: 7, type: gigl_like.v1.GraphTable}
message gigl_like.v1.GraphTable: {}
message gigl_like.v1.GraphTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.GraphTable > id: {form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.GraphTable > features: {form: list, number: 3, type: TYPE_STRING}
message gigl_like.v1.GraphTable > categorical: {form: list, number: 4, type: TYPE_STRING}
message gigl_like.v1.GraphTable > scaling: {choices: [standard, none], default: standard, form: optional, number: 5, type: TYPE_STRING}
message gigl_like.v1.GraphTable > on_duplicate_id: {choices: [error, keep_first, keep_last], default: error, form: optional, number: 6, type: TYPE_STRING}
message gigl_like.v1.GraphTable > smiles: {form: optional, number: 7, type: TYPE_STRING}
message gigl_like.v1.GraphTable > morgan_bits: {at_least: 0.0, below: 16385.0, form: optional, number: 8, type: TYPE_INT32}
message gigl_like.v1.GraphTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.GraphTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.GraphTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.GraphTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.GraphTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.DatasetConfig > pyg: {form: optional, number: 8, type: gigl_like.v1.PygDataset}
message gigl_like.v1.PygDataset: {}
message gigl_like.v1.PygDataset > name: {number: 1, required: true, type: TYPE_STRING}
message gigl_like.v1.PygDataset > args: {form: optional, number: 2, type: google.protobuf.Struct}
message gigl_like.v1.DatasetConfig > feature_dtype: {choices: [float32, float16], default: float32, form: optional, number: 9, type: TYPE_STRING}
message gigl_like.v1.DatasetConfig > num_partitions: {at_least: 1.0, below: 4097.0, default: '1', form: optional, number: 10, type: TYPE_INT32}
message gigl_like.v1.GbmlConfig > graph_metadata: {form: optional, number: 2, type: gigl_like.v1.GraphMetadata}
message gigl_like.v1.GraphMetadata: {}
message gigl_like.v1.GraphMetadata > node_types: {form: list, number: 1, type: TYPE_STRING}
message gigl_like.v1.GraphMetadata > edge_types: {form: list, number: 2, type: gigl_like.v1.EdgeType}
message gigl_like.v1.EdgeType: {}
message gigl_like.v1.EdgeType > src_node_type: {number: 1, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeType > relation: {number: 2, required: true, type: TYPE_STRING}
message gigl_like.v1.EdgeType > dst_node_type: {number: 3, required: true, type: TYPE_STRING}
message gigl_like.v1.GbmlConfig > task_metadata: {form: optional, number: 3, type: gigl_like.v1.TaskMetadata}
message gigl_like.v1.TaskMetadata: {}
message gigl_like.v1.TaskMetadata > node_based_task_metadata: {form: optional, number: 1, oneof: task, type: gigl_like.v1.NodeBasedTaskMetadata}
message gigl_like.v1.NodeBasedTaskMetadata: {}
message gigl_like.v1.NodeBasedTaskMetadata > supervision_node_types: {form: list, number: 1, type: TYPE_STRING}
message gigl_like.v1.NodeBasedTaskMetadata > labels: {form: list, number: 2, type: TYPE_STRING}
message gigl_like.v1.NodeBasedTaskMetadata > positive_class: {form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.NodeBasedTaskMetadata > min_precision: {at_least: 0.0, below: 1.0, default: '0.9', form: optional, number: 4, type: TYPE_DOUBLE}
message gigl_like.v1.TaskMetadata > node_anchor_based_link_prediction_task_metadata: {form: optional, number: 2, oneof: task, type: gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata: {}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > supervision_edge_types: {form: list, number: 1, type: gigl_like.v1.EdgeType}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > hard_negatives: {form: optional, number: 2, type: gigl_like.v1.NegativeTable}
message gigl_like.v1.NegativeTable: {}
message gigl_like.v1.NegativeTable > uri: {number: 1, path: true, required: true, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > src: {default: src, form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > dst: {default: dst, form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > on_unknown_node: {choices: [error, drop], default: error, form: optional, number: 4, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.NegativeTable > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > eval_negatives: {form: optional, number: 3, type: gigl_like.v1.NegativeTable}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > use_in_batch_negatives: {default: 'true', form: optional, number: 4, type: TYPE_BOOL}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_uniform_negatives: {at_least: 0.0, form: optional, number: 5, type: TYPE_INT32}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_hard_negatives: {at_least: 1.0, default: '4', form: optional, number: 6, type: TYPE_INT32}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > metric_cutoffs: {at_least: 1.0, form: list, number: 7, type: TYPE_INT32}
message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_snapshots: {at_least: 1.0, form: optional, number: 8, type: TYPE_INT32}
message gigl_like.v1.TaskMetadata > link_based_task_metadata: {form: optional, number: 3, oneof: task, type: gigl_like.v1.LinkBasedTaskMetadata}
message gigl_like.v1.LinkBasedTaskMetadata: {}
message gigl_like.v1.LinkBasedTaskMetadata > supervision_edge_types: {form: list, number: 1, type: gigl_like.v1.EdgeType}
message gigl_like.v1.LinkBasedTaskMetadata > labels: {form: list, number: 2, required: true, type: TYPE_STRING}
message gigl_like.v1.LinkBasedTaskMetadata > positive_class: {form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.LinkBasedTaskMetadata > min_precision: {at_least: 0.0, below: 1.0, default: '0.9', form: optional, number: 4, type: TYPE_DOUBLE}
message gigl_like.v1.TaskMetadata > graph_based_task_metadata: {form: optional, number: 4, oneof: task, type: gigl_like.v1.GraphBasedTaskMetadata}
message gigl_like.v1.GraphBasedTaskMetadata: {}
message gigl_like.v1.GraphBasedTaskMetadata > labels: {form: list, number: 2, type: TYPE_STRING}
message gigl_like.v1.GraphBasedTaskMetadata > positive_class: {form: optional, number: 3, type: TYPE_STRING}
message gigl_like.v1.GraphBasedTaskMetadata > min_precision: {at_least: 0.0, below: 1.0, default: '0.9', form: optional, number: 4, type: TYPE_DOUBLE}
message gigl_like.v1.GbmlConfig > model_config: {form: optional, number: 4, type: gigl_like.v1.ModelConfig}
message gigl_like.v1.ModelConfig: {}
message gigl_like.v1.ModelConfig > conv: {form: optional, number: 1, type: gigl_like.v1.Component}
message gigl_like.v1.Component: {}
message gigl_like.v1.Component > name: {number: 1, type: TYPE_STRING}
message gigl_like.v1.Component > args: {form: optional, number: 2, type: google.protobuf.Struct}
message gigl_like.v1.ModelConfig > hidden_dim: {at_least: 1.0, form: optional, number: 2, type: TYPE_INT32}
message gigl_like.v1.ModelConfig > out_dim: {at_least: 1.0, form: optional, number: 3, type: TYPE_INT32}
message gigl_like.v1.ModelConfig > dropout: {at_least: 0.0, below: 1.0, form: optional, number: 4, type: TYPE_DOUBLE}
message gigl_like.v1.ModelConfig > norm: {choices: [layer, none], form: optional, number: 5, type: TYPE_STRING}
message gigl_like.v1.ModelConfig > residual: {form: optional, number: 6, type: TYPE_BOOL}
message gigl_like.v1.ModelConfig > text_encoder: {form: optional, number: 7, type: gigl_like.v1.Component}
message gigl_like.v1.ModelConfig > readout: {choices: [sum, mean, attention], form: list, number: 8, type: TYPE_STRING}
message gigl_like.v1.GbmlConfig > trainer_config: {form: optional, number: 5, type: gigl_like.v1.TrainerConfig}
message gigl_like.v1.TrainerConfig: {}
message gigl_like.v1.TrainerConfig > cls_path: {form: optional, number: 1, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > trainer_args: {form: optional, number: 2, type: google.protobuf.Struct}
message gigl_like.v1.TrainerConfig > num_epochs: {at_least: 1.0, form: optional, number: 3, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > batch_size: {at_least: 1.0, form: optional, number: 4, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > seed: {at_least: 0.0, default: '0', form: optional, number: 5, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > monitor: {form: optional, number: 6, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > monitor_mode: {choices: [max, min], form: optional, number: 7, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > early_stop_patience: {at_least: 0.0, form: optional, number: 8, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > optimizer: {form: optional, number: 9, type: gigl_like.v1.Component}
message gigl_like.v1.TrainerConfig > precision: {choices: [fp32, bf16], default: fp32, form: optional, number: 10, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > capture: {choices: [never, auto, always], default: never, form: optional, number: 11, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > should_run_baselines: {default: 'true', form: optional, number: 12, type: TYPE_BOOL}
message gigl_like.v1.TrainerConfig > scheduler: {form: optional, number: 13, type: gigl_like.v1.Component}
message gigl_like.v1.TrainerConfig > ema_decay: {at_least: 0.0, below: 1.0, form: optional, number: 14, type: TYPE_DOUBLE}
message gigl_like.v1.TrainerConfig > accumulation_steps: {at_least: 1.0, default: '1', form: optional, number: 15, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > max_grad_norm: {at_least: 0.0, form: optional, number: 16, type: TYPE_DOUBLE}
message gigl_like.v1.TrainerConfig > should_shard_optimizer: {form: optional, number: 17, type: TYPE_BOOL}
message gigl_like.v1.TrainerConfig > val_every_num_steps: {at_least: 0.0, form: optional, number: 18, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > eval_batch_size: {at_least: 1.0, form: optional, number: 19, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > loading: {form: optional, number: 20, type: gigl_like.v1.Loading}
message gigl_like.v1.Loading: {}
message gigl_like.v1.Loading > num_workers: {at_least: 1.0, below: 257.0, form: optional, number: 1, type: TYPE_INT32}
message gigl_like.v1.Loading > prefetch: {at_least: 0.0, below: 257.0, form: optional, number: 2, type: TYPE_INT32}
message gigl_like.v1.TrainerConfig > eval_loading: {form: optional, number: 21, type: gigl_like.v1.Loading}
message gigl_like.v1.TrainerConfig > ratio: {form: optional, number: 22, type: gigl_like.v1.SplitRatio}
message gigl_like.v1.SplitRatio: {}
message gigl_like.v1.SplitRatio > train: {at_least: 0.0, form: optional, number: 1, type: TYPE_DOUBLE}
message gigl_like.v1.SplitRatio > val: {at_least: 0.0, form: optional, number: 2, type: TYPE_DOUBLE}
message gigl_like.v1.SplitRatio > test: {at_least: 0.0, form: optional, number: 3, type: TYPE_DOUBLE}
message gigl_like.v1.TrainerConfig > warm_start_uri: {form: optional, number: 23, path: true, type: TYPE_STRING}
message gigl_like.v1.TrainerConfig > trackers: {form: list, number: 24, type: gigl_like.v1.Component}
message gigl_like.v1.GbmlConfig > inferencer_config: {form: optional, number: 6, type: gigl_like.v1.InferencerConfig}
message gigl_like.v1.InferencerConfig: {}
message gigl_like.v1.InferencerConfig > cls_path: {form: optional, number: 1, type: TYPE_STRING}
message gigl_like.v1.InferencerConfig > inferencer_args: {form: optional, number: 2, type: google.protobuf.Struct}
message gigl_like.v1.InferencerConfig > inference_batch_size: {at_least: 1.0, default: '512', form: optional, number: 3, type: TYPE_INT32}
message gigl_like.v1.InferencerConfig > mode: {choices: [auto, layerwise, sampled], default: auto, form: optional, number: 4, type: TYPE_STRING}
message gigl_like.v1.InferencerConfig > top_k: {at_least: 0.0, form: optional, number: 5, type: TYPE_INT32}
message gigl_like.v1.InferencerConfig > loading: {form: optional, number: 6, type: gigl_like.v1.Loading}
message gigl_like.v1.InferencerConfig > embedding_formats: {choices: [npy, tsv], form: list, number: 7, type: TYPE_STRING}
message gigl_like.v1.InferencerConfig > only_ids: {form: map, number: 8, type: gigl_like.v1.IdList}
message gigl_like.v1.IdList: {}
message gigl_like.v1.IdList > values: {form: list, number: 3, type: TYPE_STRING}
message gigl_like.v1.IdList > uri: {form: optional, number: 1, path: true, type: TYPE_STRING}
message gigl_like.v1.IdList > id: {default: id, form: optional, number: 2, type: TYPE_STRING}
message gigl_like.v1.IdList > columns: {form: list, number: 20, type: TYPE_STRING}
message gigl_like.v1.IdList > delimiter: {form: optional, number: 21, type: TYPE_STRING}
message gigl_like.v1.IdList > encoding: {default: utf-8, form: optional, number: 22, type: TYPE_STRING}
message gigl_like.v1.IdList > time_format: {form: optional, number: 23, type: TYPE_STRING}
message gigl_like.v1.IdList > footer_rows: {at_least: 0.0, form: optional, number: 24, type: TYPE_INT32}
message gigl_like.v1.GbmlConfig > shared_config: {form: optional, number: 7, type: gigl_like.v1.SharedConfig}
message gigl_like.v1.SharedConfig: {}
message gigl_like.v1.SharedConfig > output_dir: {form: optional, number: 1, path: true, type: TYPE_STRING}
message gigl_like.v1.SharedConfig > cache_dir: {form: optional, number: 2, path: true, type: TYPE_STRING}
message gigl_like.v1.SharedConfig > is_graph_directed: {default: 'false', form: optional, number: 3, type: TYPE_BOOL}
message gigl_like.v1.SharedConfig > trained_model_metadata: {form: optional, number: 4, type: gigl_like.v1.TrainedModelMetadata}
message gigl_like.v1.TrainedModelMetadata: {}
message gigl_like.v1.TrainedModelMetadata > trained_model_uri: {form: optional, number: 1, path: true, type: TYPE_STRING}
message gigl_like.v1.SharedConfig > module_dirs: {form: list, number: 5, path: true, type: TYPE_STRING}
message gigl_like.v1.SharedConfig > gpu_memory_share: {at_least: 0.0, below: 1.0, default: '0.6', form: optional, number: 6, type: TYPE_DOUBLE}
message gigl_like.v1.SharedConfig > rank_timeout_seconds: {at_least: 1.0, default: '1800', form: optional, number: 7, type: TYPE_INT32}
message gigl_like.v1.GbmlConfig > profiler_config: {form: optional, number: 8, type: gigl_like.v1.ProfilerConfig}
message gigl_like.v1.ProfilerConfig: {}
message gigl_like.v1.ProfilerConfig > should_enable_profiler: {form: optional, number: 1, type: TYPE_BOOL}
message gigl_like.v1.ProfilerConfig > profiler_log_dir: {form: optional, number: 2, path: true, type: TYPE_STRING}
message gigl_like.v1.GbmlConfig > format_version: {at_least: 1.0, default: '1', form: optional, number: 9, type: TYPE_INT32}
conv sage: {}
conv gcn: {}
conv gin: {}
conv gin > eps: {default: '0.0'}
conv gine: {}
conv gine > eps: {default: '0.0'}
conv gat: {}
conv gat > heads: {default: None}
conv gat > negative_slope: {default: '0.2'}
conv gat > dropout: {default: '0.0'}
conv gatv2: {}
conv transformer: {}
conv hgt: {}
tracker tensorboard: {}
tracker tensorboard > log_dir: {default: ''''''}
tracker mlflow: {}
tracker mlflow > tracking_uri: {default: ''''''}
tracker mlflow > experiment: {default: '''gigl-like'''}
tracker mlflow > run_name: {default: None}
scheduler warmup: {}
scheduler warmup > warmup_steps: {default: None}
scheduler warmup > min_factor: {default: '0.0'}
scheduler linear: {}
scheduler linear > warmup_steps: {default: None}
scheduler linear > min_factor: {default: '0.0'}
scheduler cosine: {}
scheduler cosine > warmup_steps: {default: None}
scheduler cosine > min_factor: {default: '0.0'}
text_encoder: {}
text_encoder > fine_tune: {default: 'False'}
text_encoder > lr: {default: 2e-05}
text_encoder > max_length: {default: '256'}
text_encoder > pooling: {choices: [mean, cls], default: '''mean'''}
text_encoder > prefix: {default: ''''''}
spec node_classification: {class: gigl_like.tasks.NodeClassification}
spec node_regression: {class: gigl_like.tasks.NodeRegression}
spec link_prediction: {class: gigl_like.tasks.LinkPrediction}
spec edge_classification: {class: gigl_like.tasks.EdgeClassification}
spec edge_regression: {class: gigl_like.tasks.EdgeRegression}
spec graph_classification: {class: gigl_like.tasks.GraphClassification}
spec graph_regression: {class: gigl_like.tasks.GraphRegression}
spec masked_pretraining: {class: gigl_like.tasks.MaskedPretraining}
spec contrastive_pretraining: {class: gigl_like.tasks.ContrastivePretraining}
optimizer adadelta: {class: torch.optim.Adadelta}
optimizer adafactor: {class: torch.optim.Adafactor}
optimizer adagrad: {class: torch.optim.Adagrad}
optimizer adam: {class: torch.optim.Adam}
optimizer adamax: {class: torch.optim.Adamax}
optimizer adamw: {class: torch.optim.AdamW}
optimizer asgd: {class: torch.optim.ASGD}
optimizer nadam: {class: torch.optim.NAdam}
optimizer radam: {class: torch.optim.RAdam}
optimizer rmsprop: {class: torch.optim.RMSprop}
optimizer rprop: {class: torch.optim.Rprop}
optimizer sgd: {class: torch.optim.SGD}
scheduler step: {class: torch.optim.lr_scheduler.StepLR}
scheduler plateau: {class: torch.optim.lr_scheduler.ReduceLROnPlateau}
