"gigl_like.Batch": {}
"gigl_like.Batch.__len__": {"callable": true}
"gigl_like.Batch.graph": {}
"gigl_like.Batch.labels": {}
"gigl_like.Batch.root_node_indices": {}
"gigl_like.Batch.root_node_labels": {}
"gigl_like.Batch.root_node_type": {}
"gigl_like.Config": {}
"gigl_like.Config.pb": {}
"gigl_like.Config.to_yaml": {"callable": true}
"gigl_like.EdgeBatch": {"bases": ["gigl_like.Batch", "gigl_like.compat.SupervisedNodeClassificationBatch"]}
"gigl_like.EdgeBatch.dst_indices": {}
"gigl_like.EdgeBatch.edge_type": {}
"gigl_like.EdgeBatch.features": {}
"gigl_like.EvalMetric": {}
"gigl_like.EvalMetric()": {"callable": true}
"gigl_like.EvalMetric() > name": {"position": 0, "required": true}
"gigl_like.EvalMetric() > value": {"position": 1, "required": true}
"gigl_like.EvalMetric.name": {}
"gigl_like.EvalMetric.value": {}
"gigl_like.EvalMetricsCollection": {}
"gigl_like.EvalMetricsCollection()": {"callable": true}
"gigl_like.EvalMetricsCollection() > metrics": {"position": 0, "default": "()"}
"gigl_like.EvalMetricsCollection.add_metric": {"callable": true}
"gigl_like.EvalMetricsCollection.add_metric > model_metric": {"position": 0, "required": true}
"gigl_like.EvalMetricsCollection.metrics": {}
"gigl_like.Explanation": {}
"gigl_like.Explanation.columns": {}
"gigl_like.Explanation.nodes": {}
"gigl_like.Explanation.value": {}
"gigl_like.GbmlConfigPbWrapper": {}
"gigl_like.GbmlConfigPbWrapper.class_counts": {}
"gigl_like.GbmlConfigPbWrapper.classes": {}
"gigl_like.GbmlConfigPbWrapper.edge_feature_dims": {}
"gigl_like.GbmlConfigPbWrapper.feature_dims": {}
"gigl_like.GbmlConfigPbWrapper.gbml_config_pb": {}
"gigl_like.GbmlConfigPbWrapper.graph_feature_dim": {}
"gigl_like.GbmlConfigPbWrapper.label_means": {}
"gigl_like.GbmlConfigPbWrapper.label_names": {}
"gigl_like.GbmlConfigPbWrapper.label_stds": {}
"gigl_like.GbmlConfigPbWrapper.min_precision": {}
"gigl_like.GbmlConfigPbWrapper.positive_classes": {}
"gigl_like.GbmlConfigPbWrapper.supervision_edge_types": {}
"gigl_like.GraphBatch": {"bases": ["gigl_like.Batch", "gigl_like.compat.SupervisedNodeClassificationBatch"]}
"gigl_like.GraphBatch.features": {}
"gigl_like.InferBatchResults": {}
"gigl_like.InferBatchResults()": {"callable": true}
"gigl_like.InferBatchResults() > embeddings": {"position": 0, "default": "None"}
"gigl_like.InferBatchResults() > predictions": {"position": 1, "default": "None"}
"gigl_like.InferBatchResults.embeddings": {}
"gigl_like.InferBatchResults.predictions": {}
"gigl_like.InferResult": {}
"gigl_like.InferResult.edges": {"callable": true}
"gigl_like.InferResult.examples": {"callable": true}
"gigl_like.InferResult.examples > node_type": {"position": 0, "default": "None"}
"gigl_like.InferResult.graphs": {"callable": true}
"gigl_like.InferResult.nodes": {"callable": true}
"gigl_like.InferResult.nodes > node_type": {"position": 0, "default": "None"}
"gigl_like.InferResult.top_k": {"callable": true}
"gigl_like.InferResult.uri": {}
"gigl_like.InputError": {}
"gigl_like.LinkBatch": {"bases": ["gigl_like.Batch", "gigl_like.compat.SupervisedNodeClassificationBatch"]}
"gigl_like.LinkBatch.candidate_indices": {}
"gigl_like.LinkBatch.edge_type": {}
"gigl_like.LinkBatch.hard_negatives": {}
"gigl_like.LinkBatch.is_negative": {}
"gigl_like.LinkBatch.log_frequency": {}
"gigl_like.LinkBatch.positives": {}
"gigl_like.ModelingTaskSpec": {}
"gigl_like.ModelingTaskSpec()": {"callable": true}
"gigl_like.ModelingTaskSpec() > **": {}
"gigl_like.ModelingTaskSpec.Args": {"callable": true}
"gigl_like.ModelingTaskSpec.args": {}
"gigl_like.ModelingTaskSpec.build_model": {"callable": true}
"gigl_like.ModelingTaskSpec.build_model > config": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.config": {}
"gigl_like.ModelingTaskSpec.data_loader": {"callable": true}
"gigl_like.ModelingTaskSpec.data_loader > split": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.eval": {"callable": true}
"gigl_like.ModelingTaskSpec.eval > gbml_config_pb_wrapper": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.eval > device": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.infer_batch": {"callable": true}
"gigl_like.ModelingTaskSpec.infer_batch > batch": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.infer_batch > device": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.init_model": {"callable": true}
"gigl_like.ModelingTaskSpec.init_model > gbml_config_pb_wrapper": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.init_model > state_dict": {"position": 1, "default": "None"}
"gigl_like.ModelingTaskSpec.label_kind": {}
"gigl_like.ModelingTaskSpec.link_scores": {"callable": true}
"gigl_like.ModelingTaskSpec.link_scores > src": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.link_scores > dst": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.link_scores > edge_type": {"position": 2, "required": true}
"gigl_like.ModelingTaskSpec.loss": {"callable": true}
"gigl_like.ModelingTaskSpec.loss > batch": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.metrics": {"callable": true}
"gigl_like.ModelingTaskSpec.metrics > predictions": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.metrics > labels": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.model": {}
"gigl_like.ModelingTaskSpec.optimizer": {}
"gigl_like.ModelingTaskSpec.prediction_columns": {"callable": true}
"gigl_like.ModelingTaskSpec.prediction_columns > predictions": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.score": {"callable": true}
"gigl_like.ModelingTaskSpec.score > data_loader": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.score > device": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.setup_for_training": {"callable": true}
"gigl_like.ModelingTaskSpec.train": {"callable": true}
"gigl_like.ModelingTaskSpec.train > gbml_config_pb_wrapper": {"position": 0, "required": true}
"gigl_like.ModelingTaskSpec.train > device": {"position": 1, "required": true}
"gigl_like.ModelingTaskSpec.train > profiler": {"position": 2, "default": "None"}
"gigl_like.Prediction": {}
"gigl_like.Prediction.embedding": {}
"gigl_like.Prediction.id": {}
"gigl_like.Prediction.is_new": {}
"gigl_like.Prediction.other": {}
"gigl_like.Prediction.prediction": {}
"gigl_like.Prediction.probabilities": {}
"gigl_like.Predictor": {}
"gigl_like.Predictor()": {"callable": true}
"gigl_like.Predictor() > config": {"position": 0, "required": true}
"gigl_like.Predictor() > device": {"default": "'auto'"}
"gigl_like.Predictor.classes": {}
"gigl_like.Predictor.explain": {"callable": true}
"gigl_like.Predictor.explain > id": {"position": 0, "required": true}
"gigl_like.Predictor.explain > node_type": {"position": 1, "default": "None"}
"gigl_like.Predictor.explain > dst": {"default": "None"}
"gigl_like.Predictor.explain > relation": {"default": "None"}
"gigl_like.Predictor.explain > limit": {"default": "10"}
"gigl_like.Predictor.predict": {"callable": true}
"gigl_like.Predictor.predict > ids": {"position": 0, "required": true}
"gigl_like.Predictor.predict > node_type": {"position": 1, "default": "None"}
"gigl_like.Predictor.predict_new": {"callable": true}
"gigl_like.Predictor.predict_new > row": {"position": 0, "required": true}
"gigl_like.Predictor.predict_new > edges": {"position": 1, "default": "None"}
"gigl_like.Predictor.predict_new > node_type": {"position": 2, "default": "None"}
"gigl_like.Predictor.top_k": {"callable": true}
"gigl_like.Predictor.top_k > id": {"position": 0, "required": true}
"gigl_like.Predictor.top_k > k": {"position": 1, "default": "10"}
"gigl_like.Predictor.top_k > relation": {"position": 2, "default": "None"}
"gigl_like.Predictor.top_k_new": {"callable": true}
"gigl_like.Predictor.top_k_new > row": {"position": 0, "required": true}
"gigl_like.Predictor.top_k_new > edges": {"position": 1, "default": "None"}
"gigl_like.Predictor.top_k_new > k": {"position": 2, "default": "10"}
"gigl_like.Predictor.top_k_new > relation": {"position": 3, "default": "None"}
"gigl_like.PrepareResult": {}
"gigl_like.PrepareResult.num_edges": {}
"gigl_like.PrepareResult.num_nodes": {}
"gigl_like.PrepareResult.splits": {}
"gigl_like.PrepareResult.statistics": {}
"gigl_like.Recommendation": {}
"gigl_like.Recommendation.id": {}
"gigl_like.Recommendation.score": {}
"gigl_like.RunError": {}
"gigl_like.Tracker": {}
"gigl_like.Tracker.finish": {"callable": true}
"gigl_like.Tracker.finish > model_dir": {"position": 0, "required": true}
"gigl_like.Tracker.log": {"callable": true}
"gigl_like.Tracker.log > metrics": {"position": 0, "required": true}
"gigl_like.Tracker.log > step": {"position": 1, "required": true}
"gigl_like.Tracker.start": {"callable": true}
"gigl_like.Tracker.start > output_dir": {"position": 0, "required": true}
"gigl_like.Tracker.start > parameters": {"position": 1, "required": true}
"gigl_like.Tracker.start > statistics": {"position": 2, "required": true}
"gigl_like.TrainResult": {}
"gigl_like.TrainResult.baselines": {}
"gigl_like.TrainResult.model_uri": {}
"gigl_like.TrainResult.report_uri": {}
"gigl_like.TrainResult.test": {}
"gigl_like.TrainResult.val": {}
"gigl_like.from_pyg": {"callable": true}
"gigl_like.from_pyg > data": {"position": 0, "required": true}
"gigl_like.infer": {"callable": true}
"gigl_like.infer > config": {"position": 0, "required": true}
"gigl_like.infer > nproc": {"default": "1"}
"gigl_like.infer > device": {"default": "'auto'"}
"gigl_like.load_config": {"callable": true}
"gigl_like.load_config > source": {"position": 0, "required": true}
"gigl_like.load_config > overrides": {"position": 1, "default": "None"}
"gigl_like.prepare": {"callable": true}
"gigl_like.prepare > config": {"position": 0, "required": true}
"gigl_like.prepare > device": {"default": "'auto'"}
"gigl_like.train": {"callable": true}
"gigl_like.train > config": {"position": 0, "required": true}
"gigl_like.train > nproc": {"default": "1"}
"gigl_like.train > device": {"default": "'auto'"}
"gigl_like.nn.Encoder": {}
"gigl_like.nn.Encoder()": {"callable": true}
"gigl_like.nn.Encoder() > config": {"position": 0, "required": true}
"gigl_like.nn.Encoder.embed_nodes": {"callable": true}
"gigl_like.nn.Encoder.embed_nodes > batch": {"position": 0, "required": true}
"gigl_like.nn.Encoder.embed_nodes > inputs": {"position": 1, "default": "None"}
"gigl_like.nn.Encoder.forward": {"callable": true}
"gigl_like.nn.Encoder.forward > batch": {"position": 0, "required": true}
"gigl_like.nn.Encoder.forward > inputs": {"position": 1, "default": "None"}
"gigl_like.nn.Encoder.node_inputs": {}
"gigl_like.nn.Encoder.out_dim": {}
"gigl_like.nn.NodeInputs": {}
"gigl_like.nn.NodeInputs()": {"callable": true}
"gigl_like.nn.NodeInputs() > config": {"position": 0, "required": true}
"gigl_like.nn.NodeInputs.dims": {}
"gigl_like.nn.NodeInputs.forward": {"callable": true}
"gigl_like.nn.NodeInputs.forward > batch": {"position": 0, "required": true}
"gigl_like.tasks.ContrastivePretraining": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.ContrastivePretraining()": {"callable": true}
"gigl_like.tasks.ContrastivePretraining() > **": {}
"gigl_like.tasks.ContrastivePretraining.Args": {"callable": true}
"gigl_like.tasks.ContrastivePretraining.Args > mask_rate": {"position": 0, "default": "0.3"}
"gigl_like.tasks.ContrastivePretraining.Args > temperature": {"position": 1, "default": "0.5"}
"gigl_like.tasks.EdgeClassification": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.EdgeClassification()": {"callable": true}
"gigl_like.tasks.EdgeClassification() > **": {}
"gigl_like.tasks.EdgeClassification.Args": {"callable": true}
"gigl_like.tasks.EdgeClassification.Args > class_weights": {"position": 0, "default": "'none'", "choices": ["none", "balanced"]}
"gigl_like.tasks.EdgeClassification.Args > focal_gamma": {"position": 1, "default": "0.0"}
"gigl_like.tasks.EdgeRegression": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.EdgeRegression()": {"callable": true}
"gigl_like.tasks.EdgeRegression() > **": {}
"gigl_like.tasks.EdgeRegression.Args": {"callable": true}
"gigl_like.tasks.GraphClassification": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.GraphClassification()": {"callable": true}
"gigl_like.tasks.GraphClassification() > **": {}
"gigl_like.tasks.GraphClassification.Args": {"callable": true}
"gigl_like.tasks.GraphClassification.Args > class_weights": {"position": 0, "default": "'none'", "choices": ["none", "balanced"]}
"gigl_like.tasks.GraphClassification.Args > focal_gamma": {"position": 1, "default": "0.0"}
"gigl_like.tasks.GraphRegression": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.GraphRegression()": {"callable": true}
"gigl_like.tasks.GraphRegression() > **": {}
"gigl_like.tasks.GraphRegression.Args": {"callable": true}
"gigl_like.tasks.LinkPrediction": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.LinkPrediction()": {"callable": true}
"gigl_like.tasks.LinkPrediction() > **": {}
"gigl_like.tasks.LinkPrediction.Args": {"callable": true}
"gigl_like.tasks.LinkPrediction.Args > decoder": {"position": 0, "default": "'gated_cosine'", "choices": ["gated_cosine", "cosine", "dot", "mlp"]}
"gigl_like.tasks.LinkPrediction.Args > loss": {"position": 1, "default": "'retrieval'", "choices": ["retrieval", "margin", "binary"]}
"gigl_like.tasks.LinkPrediction.Args > temperature": {"position": 2, "default": "None"}
"gigl_like.tasks.LinkPrediction.Args > margin": {"position": 3, "default": "1.0"}
"gigl_like.tasks.LinkPrediction.Args > correct_frequency": {"position": 4, "default": "True"}
"gigl_like.tasks.LinkPrediction.Args > num_negatives": {"position": 5, "default": "None"}
"gigl_like.tasks.MaskedPretraining": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.MaskedPretraining()": {"callable": true}
"gigl_like.tasks.MaskedPretraining() > **": {}
"gigl_like.tasks.MaskedPretraining.Args": {"callable": true}
"gigl_like.tasks.MaskedPretraining.Args > mask_rate": {"position": 0, "default": "0.5"}
"gigl_like.tasks.NodeClassification": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.NodeClassification()": {"callable": true}
"gigl_like.tasks.NodeClassification() > **": {}
"gigl_like.tasks.NodeClassification.Args": {"callable": true}
"gigl_like.tasks.NodeClassification.Args > class_weights": {"position": 0, "default": "'none'", "choices": ["none", "balanced"]}
"gigl_like.tasks.NodeClassification.Args > focal_gamma": {"position": 1, "default": "0.0"}
"gigl_like.tasks.NodeRegression": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.tasks.NodeRegression()": {"callable": true}
"gigl_like.tasks.NodeRegression() > **": {}
"gigl_like.tasks.NodeRegression.Args": {"callable": true}
"gigl_like.compat.DEFAULT_CONDENSED_NODE_TYPE": {}
"gigl_like.compat.BaseInferencer": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.compat.BaseInferencer()": {"callable": true}
"gigl_like.compat.BaseInferencer() > **": {}
"gigl_like.compat.BaseInferencer.Args": {"callable": true}
"gigl_like.compat.BaseTrainer": {"bases": ["gigl_like.ModelingTaskSpec"]}
"gigl_like.compat.BaseTrainer()": {"callable": true}
"gigl_like.compat.BaseTrainer() > **": {}
"gigl_like.compat.BaseTrainer.Args": {"callable": true}
"gigl_like.compat.DataloaderTypes": {}
"gigl_like.compat.DataloaderTypes.test_main": {}
"gigl_like.compat.DataloaderTypes.train_main": {}
"gigl_like.compat.DataloaderTypes.val_main": {}
"gigl_like.compat.DatasetMetadataPbWrapper": {}
"gigl_like.compat.DatasetMetadataPbWrapper.output_metadata_type": {}
"gigl_like.compat.EvalMetric": {"bases": ["gigl_like.EvalMetric"]}
"gigl_like.compat.EvalMetric()": {"callable": true}
"gigl_like.compat.EvalMetric() > name": {"position": 0, "required": true}
"gigl_like.compat.EvalMetric() > value": {"position": 1, "required": true}
"gigl_like.compat.EvalMetric.from_eval_metric_type": {"callable": true}
"gigl_like.compat.EvalMetric.from_eval_metric_type > eval_metric_type": {"position": 0, "required": true}
"gigl_like.compat.EvalMetric.from_eval_metric_type > value": {"position": 1, "required": true}
"gigl_like.compat.EvalMetricType": {}
"gigl_like.compat.EvalMetricType.acc": {}
"gigl_like.compat.EvalMetricType.hits": {}
"gigl_like.compat.EvalMetricType.loss": {}
"gigl_like.compat.EvalMetricType.mrr": {}
"gigl_like.compat.EvalMetricsCollection": {}
"gigl_like.compat.EvalMetricsCollection()": {"callable": true}
"gigl_like.compat.EvalMetricsCollection() > metrics": {"position": 0, "default": "()"}
"gigl_like.compat.EvalMetricsCollection.add_metric": {"callable": true}
"gigl_like.compat.EvalMetricsCollection.add_metric > model_metric": {"position": 0, "required": true}
"gigl_like.compat.EvalMetricsCollection.metrics": {}
"gigl_like.compat.GbmlConfigPbWrapper": {"bases": ["gigl_like.GbmlConfigPbWrapper"]}
"gigl_like.compat.GbmlConfigPbWrapper.dataset_metadata_pb_wrapper": {}
"gigl_like.compat.GbmlConfigPbWrapper.preprocessed_metadata_pb_wrapper": {}
"gigl_like.compat.GraphBackend": {}
"gigl_like.compat.GraphBackend.PYG": {}
"gigl_like.compat.InferBatchResults": {}
"gigl_like.compat.InferBatchResults()": {"callable": true}
"gigl_like.compat.InferBatchResults() > embeddings": {"position": 0, "default": "None"}
"gigl_like.compat.InferBatchResults() > predictions": {"position": 1, "default": "None"}
"gigl_like.compat.InferBatchResults.embeddings": {}
"gigl_like.compat.InferBatchResults.predictions": {}
"gigl_like.compat.Logger": {}
"gigl_like.compat.Logger()": {"callable": true}
"gigl_like.compat.Logger() > name": {"position": 0, "default": "'gigl'"}
"gigl_like.compat.PreprocessedMetadataPbWrapper": {}
"gigl_like.compat.PreprocessedMetadataPbWrapper.condensed_edge_type_to_feature_dim_map": {}
"gigl_like.compat.PreprocessedMetadataPbWrapper.condensed_node_type_to_feature_dim_map": {}
"gigl_like.compat.SupervisedNodeClassificationBaseInferencer": {"bases": ["gigl_like.ModelingTaskSpec", "gigl_like.compat.BaseInferencer"]}
"gigl_like.compat.SupervisedNodeClassificationBaseInferencer()": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationBaseInferencer() > **": {}
"gigl_like.compat.SupervisedNodeClassificationBaseInferencer.Args": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationBatch": {}
"gigl_like.compat.SupervisedNodeClassificationBatch.__len__": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationBatch.graph": {}
"gigl_like.compat.SupervisedNodeClassificationBatch.labels": {}
"gigl_like.compat.SupervisedNodeClassificationBatch.root_node_indices": {}
"gigl_like.compat.SupervisedNodeClassificationBatch.root_node_labels": {}
"gigl_like.compat.SupervisedNodeClassificationBatch.root_node_type": {}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders": {}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders()": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders() > batch_size_map": {"position": 0, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders() > num_workers_map": {"position": 1, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.cleanup_dataloaders": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > gbml_config_pb_wrapper": {"position": 0, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > graph_backend": {"position": 1, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_test_dataloaders > device": {"position": 2, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders": {"callable": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > gbml_config_pb_wrapper": {"position": 0, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > graph_backend": {"position": 1, "required": true}
"gigl_like.compat.SupervisedNodeClassificationDatasetDataloaders.get_training_dataloaders > device": {"position": 2, "required": true}
"gigl_like.compat.TorchProfiler": {}
"gigl_like.compat.TwoLayerGCN": {}
"gigl_like.compat.TwoLayerGCN()": {"callable": true}
"gigl_like.compat.TwoLayerGCN() > in_dim": {"position": 0, "required": true}
"gigl_like.compat.TwoLayerGCN() > out_dim": {"position": 1, "required": true}
"gigl_like.compat.TwoLayerGCN() > hid_dim": {"position": 2, "default": "16"}
"gigl_like.compat.TwoLayerGCN() > is_training": {"position": 3, "default": "True"}
"gigl_like.compat.TwoLayerGCN() > should_l2_normalize_output": {"position": 4, "default": "False"}
"gigl_like.compat.TwoLayerGCN() > **": {}
"gigl_like.compat.TwoLayerGCN.forward": {"callable": true}
"gigl_like.compat.TwoLayerGCN.forward > data": {"position": 0, "required": true}
"gigl_like.compat.TwoLayerGCN.graph_backend": {}
"gigl_like.compat.dataset_metadata_pb2": {}
"gigl_like.compat.get_rank": {"callable": true}
"gigl_like.compat.get_world_size": {"callable": true}
"gigl_like.compat.is_distributed_available_and_initialized": {"callable": true}
"gigl_like.compat.no_grad_eval": {"callable": true}
"gigl_like.compat.no_grad_eval > method": {"position": 0, "required": true}
"gigl_like.compat.tf": {}
"extra text": {}
"extra chem": {}
"extra serve": {}
"extra explain": {}
"extra s3": {}
"extra gcs": {}
"extra mlflow": {}
"command gigl-like": {}
"command gigl-like run": {}
"command gigl-like run > --gbml-config": {"required": true}
"command gigl-like run > --set": {"default": "[]"}
"command gigl-like run > --nproc": {"default": "1"}
"command gigl-like run > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like validate": {}
"command gigl-like validate > --gbml-config": {"required": true}
"command gigl-like validate > --set": {"default": "[]"}
"command gigl-like validate > --nproc": {"default": "1"}
"command gigl-like validate > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like prepare": {}
"command gigl-like prepare > --gbml-config": {"required": true}
"command gigl-like prepare > --set": {"default": "[]"}
"command gigl-like prepare > --nproc": {"default": "1"}
"command gigl-like prepare > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like evaluate": {}
"command gigl-like evaluate > --gbml-config": {"required": true}
"command gigl-like evaluate > --set": {"default": "[]"}
"command gigl-like evaluate > --nproc": {"default": "1"}
"command gigl-like evaluate > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like evaluate > --split": {"default": "test", "choices": ["train", "val", "test"]}
"command gigl-like sweep": {}
"command gigl-like sweep > --gbml-config": {"required": true}
"command gigl-like sweep > --set": {"default": "[]"}
"command gigl-like sweep > --nproc": {"default": "1"}
"command gigl-like sweep > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like sweep > --vary": {"default": "[]"}
"command gigl-like sweep > --seeds": {"default": "[0, 1, 2]"}
"command gigl-like sweep > --trials": {}
"command gigl-like check-spec": {}
"command gigl-like check-spec > --gbml-config": {"required": true}
"command gigl-like check-spec > --set": {"default": "[]"}
"command gigl-like check-spec > --nproc": {"default": "1"}
"command gigl-like check-spec > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like serve": {}
"command gigl-like serve > --gbml-config": {"required": true}
"command gigl-like serve > --set": {"default": "[]"}
"command gigl-like serve > --nproc": {"default": "1"}
"command gigl-like serve > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like serve > --host": {"default": "127.0.0.1"}
"command gigl-like serve > --port": {"default": "8000"}
"command gigl-like init": {}
"command gigl-like init > tables": {"required": true, "values": "+"}
"command gigl-like init > --label": {"default": "[]"}
"command gigl-like init > --output": {"default": "gbml_config.yaml"}
"command gigl-like demo": {}
"command gigl-like demo > --nproc": {"default": "1"}
"command gigl-like demo > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command gigl-like > --version": {"values": 0}
"command trainer": {}
"command trainer > --gbml-config": {"required": true}
"command trainer > --set": {"default": "[]"}
"command trainer > --nproc": {"default": "1"}
"command trainer > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command trainer > --version": {"values": 0}
"command inferencer": {}
"command inferencer > --gbml-config": {"required": true}
"command inferencer > --set": {"default": "[]"}
"command inferencer > --nproc": {"default": "1"}
"command inferencer > --device": {"default": "auto", "choices": ["auto", "cpu", "cuda"]}
"command inferencer > --version": {"values": 0}
"route GET /health": {"gives": "object"}
"route GET /v1/classes": {"gives": "array"}
"route POST /v1/predict": {"gives": "array"}
"route POST /v1/predict > ids": {"required": true, "at_most": 1000, "choices": ["array of integer", "array of string"]}
"route POST /v1/predict > node_type": {"choices": ["string", "null"]}
"route POST /v1/predict gives id": {}
"route POST /v1/predict gives is_new": {}
"route POST /v1/predict gives embedding": {}
"route POST /v1/predict gives prediction": {}
"route POST /v1/predict gives probabilities": {}
"route POST /v1/predict gives other": {}
"route POST /v1/predict-new": {"gives": "object"}
"route POST /v1/predict-new > row": {"required": true, "choices": ["object"]}
"route POST /v1/predict-new > edges": {"default": {}, "choices": ["object"]}
"route POST /v1/predict-new > node_type": {"choices": ["string", "null"]}
"route POST /v1/predict-new gives id": {}
"route POST /v1/predict-new gives is_new": {}
"route POST /v1/predict-new gives embedding": {}
"route POST /v1/predict-new gives prediction": {}
"route POST /v1/predict-new gives probabilities": {}
"route POST /v1/predict-new gives other": {}
"route POST /v1/top-k": {"gives": "array"}
"route POST /v1/top-k > id": {"required": true, "choices": ["integer", "string"]}
"route POST /v1/top-k > k": {"default": 10, "at_least": 1.0, "at_most": 1000.0, "choices": ["integer"]}
"route POST /v1/top-k > relation": {"choices": ["string", "null"]}
"route POST /v1/top-k gives id": {}
"route POST /v1/top-k gives score": {}
"route POST /v1/top-k-new": {"gives": "array"}
"route POST /v1/top-k-new > row": {"required": true, "choices": ["object"]}
"route POST /v1/top-k-new > edges": {"default": {}, "choices": ["object"]}
"route POST /v1/top-k-new > k": {"default": 10, "at_least": 1.0, "at_most": 1000.0, "choices": ["integer"]}
"route POST /v1/top-k-new > relation": {"choices": ["string", "null"]}
"route POST /v1/top-k-new gives id": {}
"route POST /v1/top-k-new gives score": {}
"route POST /v1/explain": {"gives": "object"}
"route POST /v1/explain > id": {"required": true, "choices": ["integer", "string"]}
"route POST /v1/explain > node_type": {"choices": ["string", "null"]}
"route POST /v1/explain > dst": {"choices": ["integer", "string", "null"]}
"route POST /v1/explain > relation": {"choices": ["string", "null"]}
"route POST /v1/explain > limit": {"default": 10, "at_least": 1.0, "at_most": 1000.0, "choices": ["integer"]}
"route POST /v1/explain gives value": {}
"route POST /v1/explain gives nodes": {}
"route POST /v1/explain gives columns": {}
"message gigl_like.v1.GbmlConfig": {}
"message gigl_like.v1.GbmlConfig > dataset_config": {"number": 1, "type": "gigl_like.v1.DatasetConfig", "form": "optional", "required": true}
"message gigl_like.v1.DatasetConfig": {}
"message gigl_like.v1.DatasetConfig > nodes": {"number": 1, "type": "gigl_like.v1.NodeTable", "form": "map"}
"message gigl_like.v1.NodeTable": {}
"message gigl_like.v1.NodeTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.NodeTable > id": {"number": 2, "type": "TYPE_STRING", "form": "optional", "fixed_default": "id"}
"message gigl_like.v1.NodeTable > features": {"number": 3, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeTable > categorical": {"number": 4, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeTable > scaling": {"number": 5, "type": "TYPE_STRING", "form": "optional", "fixed_default": "standard", "choices": ["standard", "none"]}
"message gigl_like.v1.NodeTable > on_duplicate_id": {"number": 6, "type": "TYPE_STRING", "form": "optional", "fixed_default": "error", "choices": ["error", "keep_first", "keep_last"]}
"message gigl_like.v1.NodeTable > time": {"number": 7, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NodeTable > text": {"number": 8, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeTable > graph_id": {"number": 9, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NodeTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NodeTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.NodeTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NodeTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.DatasetConfig > edges": {"number": 2, "type": "gigl_like.v1.EdgeTable", "form": "list"}
"message gigl_like.v1.EdgeTable": {}
"message gigl_like.v1.EdgeTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.EdgeTable > src_node_type": {"number": 6, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTable > relation": {"number": 7, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTable > dst_node_type": {"number": 8, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTable > src": {"number": 9, "type": "TYPE_STRING", "form": "optional", "fixed_default": "src"}
"message gigl_like.v1.EdgeTable > dst": {"number": 10, "type": "TYPE_STRING", "form": "optional", "fixed_default": "dst"}
"message gigl_like.v1.EdgeTable > features": {"number": 3, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.EdgeTable > categorical": {"number": 4, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.EdgeTable > scaling": {"number": 5, "type": "TYPE_STRING", "form": "optional", "fixed_default": "standard", "choices": ["standard", "none"]}
"message gigl_like.v1.EdgeTable > weight": {"number": 11, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.EdgeTable > on_unknown_node": {"number": 12, "type": "TYPE_STRING", "form": "optional", "fixed_default": "error", "choices": ["error", "drop"]}
"message gigl_like.v1.EdgeTable > parallel_edges": {"number": 13, "type": "TYPE_STRING", "form": "optional", "fixed_default": "keep", "choices": ["keep", "sum"]}
"message gigl_like.v1.EdgeTable > time": {"number": 14, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.EdgeTable > mirrors_targets": {"number": 15, "type": "TYPE_BOOL", "form": "optional"}
"message gigl_like.v1.EdgeTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.EdgeTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.EdgeTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.EdgeTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.EdgeTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.DatasetConfig > split": {"number": 3, "type": "gigl_like.v1.Split", "form": "optional"}
"message gigl_like.v1.Split": {}
"message gigl_like.v1.Split > hash": {"number": 1, "type": "gigl_like.v1.HashSplit", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.HashSplit": {}
"message gigl_like.v1.HashSplit > val": {"number": 1, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.1", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.HashSplit > test": {"number": 2, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.1", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.HashSplit > seed": {"number": 3, "type": "TYPE_INT32", "form": "optional", "fixed_default": "0"}
"message gigl_like.v1.Split > column": {"number": 2, "type": "TYPE_STRING", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.Split > table": {"number": 3, "type": "gigl_like.v1.SplitTable", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.SplitTable": {}
"message gigl_like.v1.SplitTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.SplitTable > id": {"number": 2, "type": "TYPE_STRING", "form": "optional", "fixed_default": "id"}
"message gigl_like.v1.SplitTable > column": {"number": 3, "type": "TYPE_STRING", "form": "optional", "fixed_default": "split"}
"message gigl_like.v1.SplitTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.SplitTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.SplitTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.SplitTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.SplitTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.Split > time": {"number": 4, "type": "gigl_like.v1.TimeSplit", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.TimeSplit": {}
"message gigl_like.v1.TimeSplit > val": {"number": 1, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.TimeSplit > test": {"number": 2, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.Split > scaffold": {"number": 5, "type": "gigl_like.v1.ScaffoldSplit", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.ScaffoldSplit": {}
"message gigl_like.v1.ScaffoldSplit > val": {"number": 1, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.1", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.ScaffoldSplit > test": {"number": 2, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.1", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.Split > files": {"number": 6, "type": "gigl_like.v1.FileSplit", "form": "optional", "oneof": "kind"}
"message gigl_like.v1.FileSplit": {}
"message gigl_like.v1.FileSplit > train": {"number": 1, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.FileSplit > val": {"number": 2, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.FileSplit > test": {"number": 3, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.DatasetConfig > sampling": {"number": 4, "type": "gigl_like.v1.Sampling", "form": "optional"}
"message gigl_like.v1.Sampling": {}
"message gigl_like.v1.Sampling > num_neighbors": {"number": 1, "type": "TYPE_INT32", "form": "list", "at_least": -1.0}
"message gigl_like.v1.Sampling > strategy": {"number": 2, "type": "TYPE_STRING", "form": "optional", "choices": ["uniform", "weighted", "recent"]}
"message gigl_like.v1.Sampling > by_edge_type": {"number": 3, "type": "gigl_like.v1.EdgeTypeSampling", "form": "list"}
"message gigl_like.v1.EdgeTypeSampling": {}
"message gigl_like.v1.EdgeTypeSampling > src_node_type": {"number": 1, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTypeSampling > relation": {"number": 2, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTypeSampling > dst_node_type": {"number": 3, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeTypeSampling > num_neighbors": {"number": 4, "type": "TYPE_INT32", "form": "list", "required": true, "at_least": -1.0}
"message gigl_like.v1.Sampling > window": {"number": 4, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.DatasetConfig > memory_limit": {"number": 5, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.DatasetConfig > label_tables": {"number": 6, "type": "gigl_like.v1.LabelTable", "form": "map"}
"message gigl_like.v1.LabelTable": {}
"message gigl_like.v1.LabelTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.LabelTable > id": {"number": 2, "type": "TYPE_STRING", "form": "optional", "fixed_default": "id"}
"message gigl_like.v1.LabelTable > time": {"number": 3, "type": "TYPE_STRING", "form": "optional", "fixed_default": "time"}
"message gigl_like.v1.LabelTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.LabelTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.LabelTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.LabelTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.LabelTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.DatasetConfig > graphs": {"number": 7, "type": "gigl_like.v1.GraphTable", "form": "optional"}
"message gigl_like.v1.GraphTable": {}
"message gigl_like.v1.GraphTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.GraphTable > id": {"number": 2, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.GraphTable > features": {"number": 3, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.GraphTable > categorical": {"number": 4, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.GraphTable > scaling": {"number": 5, "type": "TYPE_STRING", "form": "optional", "fixed_default": "standard", "choices": ["standard", "none"]}
"message gigl_like.v1.GraphTable > on_duplicate_id": {"number": 6, "type": "TYPE_STRING", "form": "optional", "fixed_default": "error", "choices": ["error", "keep_first", "keep_last"]}
"message gigl_like.v1.GraphTable > smiles": {"number": 7, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.GraphTable > morgan_bits": {"number": 8, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0, "below": 16385.0}
"message gigl_like.v1.GraphTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.GraphTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.GraphTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.GraphTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.GraphTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.DatasetConfig > pyg": {"number": 8, "type": "gigl_like.v1.PygDataset", "form": "optional"}
"message gigl_like.v1.PygDataset": {}
"message gigl_like.v1.PygDataset > name": {"number": 1, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.PygDataset > args": {"number": 2, "type": "google.protobuf.Struct", "form": "optional"}
"message gigl_like.v1.DatasetConfig > feature_dtype": {"number": 9, "type": "TYPE_STRING", "form": "optional", "fixed_default": "float32", "choices": ["float32", "float16"]}
"message gigl_like.v1.DatasetConfig > num_partitions": {"number": 10, "type": "TYPE_INT32", "form": "optional", "fixed_default": "1", "at_least": 1.0, "below": 4097.0}
"message gigl_like.v1.GbmlConfig > graph_metadata": {"number": 2, "type": "gigl_like.v1.GraphMetadata", "form": "optional"}
"message gigl_like.v1.GraphMetadata": {}
"message gigl_like.v1.GraphMetadata > node_types": {"number": 1, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.GraphMetadata > edge_types": {"number": 2, "type": "gigl_like.v1.EdgeType", "form": "list"}
"message gigl_like.v1.EdgeType": {}
"message gigl_like.v1.EdgeType > src_node_type": {"number": 1, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeType > relation": {"number": 2, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.EdgeType > dst_node_type": {"number": 3, "type": "TYPE_STRING", "required": true}
"message gigl_like.v1.GbmlConfig > task_metadata": {"number": 3, "type": "gigl_like.v1.TaskMetadata", "form": "optional"}
"message gigl_like.v1.TaskMetadata": {}
"message gigl_like.v1.TaskMetadata > node_based_task_metadata": {"number": 1, "type": "gigl_like.v1.NodeBasedTaskMetadata", "form": "optional", "oneof": "task"}
"message gigl_like.v1.NodeBasedTaskMetadata": {}
"message gigl_like.v1.NodeBasedTaskMetadata > supervision_node_types": {"number": 1, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeBasedTaskMetadata > labels": {"number": 2, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NodeBasedTaskMetadata > positive_class": {"number": 3, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NodeBasedTaskMetadata > min_precision": {"number": 4, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.9", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.TaskMetadata > node_anchor_based_link_prediction_task_metadata": {"number": 2, "type": "gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata", "form": "optional", "oneof": "task"}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata": {}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > supervision_edge_types": {"number": 1, "type": "gigl_like.v1.EdgeType", "form": "list"}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > hard_negatives": {"number": 2, "type": "gigl_like.v1.NegativeTable", "form": "optional"}
"message gigl_like.v1.NegativeTable": {}
"message gigl_like.v1.NegativeTable > uri": {"number": 1, "type": "TYPE_STRING", "required": true, "path": true}
"message gigl_like.v1.NegativeTable > src": {"number": 2, "type": "TYPE_STRING", "form": "optional", "fixed_default": "src"}
"message gigl_like.v1.NegativeTable > dst": {"number": 3, "type": "TYPE_STRING", "form": "optional", "fixed_default": "dst"}
"message gigl_like.v1.NegativeTable > on_unknown_node": {"number": 4, "type": "TYPE_STRING", "form": "optional", "fixed_default": "error", "choices": ["error", "drop"]}
"message gigl_like.v1.NegativeTable > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.NegativeTable > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NegativeTable > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.NegativeTable > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.NegativeTable > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > eval_negatives": {"number": 3, "type": "gigl_like.v1.NegativeTable", "form": "optional"}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > use_in_batch_negatives": {"number": 4, "type": "TYPE_BOOL", "form": "optional", "fixed_default": "true"}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_uniform_negatives": {"number": 5, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_hard_negatives": {"number": 6, "type": "TYPE_INT32", "form": "optional", "fixed_default": "4", "at_least": 1.0}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > metric_cutoffs": {"number": 7, "type": "TYPE_INT32", "form": "list", "at_least": 1.0}
"message gigl_like.v1.NodeAnchorBasedLinkPredictionTaskMetadata > num_snapshots": {"number": 8, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.TaskMetadata > link_based_task_metadata": {"number": 3, "type": "gigl_like.v1.LinkBasedTaskMetadata", "form": "optional", "oneof": "task"}
"message gigl_like.v1.LinkBasedTaskMetadata": {}
"message gigl_like.v1.LinkBasedTaskMetadata > supervision_edge_types": {"number": 1, "type": "gigl_like.v1.EdgeType", "form": "list"}
"message gigl_like.v1.LinkBasedTaskMetadata > labels": {"number": 2, "type": "TYPE_STRING", "form": "list", "required": true}
"message gigl_like.v1.LinkBasedTaskMetadata > positive_class": {"number": 3, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.LinkBasedTaskMetadata > min_precision": {"number": 4, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.9", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.TaskMetadata > graph_based_task_metadata": {"number": 4, "type": "gigl_like.v1.GraphBasedTaskMetadata", "form": "optional", "oneof": "task"}
"message gigl_like.v1.GraphBasedTaskMetadata": {}
"message gigl_like.v1.GraphBasedTaskMetadata > labels": {"number": 2, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.GraphBasedTaskMetadata > positive_class": {"number": 3, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.GraphBasedTaskMetadata > min_precision": {"number": 4, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.9", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.GbmlConfig > model_config": {"number": 4, "type": "gigl_like.v1.ModelConfig", "form": "optional"}
"message gigl_like.v1.ModelConfig": {}
"message gigl_like.v1.ModelConfig > conv": {"number": 1, "type": "gigl_like.v1.Component", "form": "optional"}
"message gigl_like.v1.Component": {}
"message gigl_like.v1.Component > name": {"number": 1, "type": "TYPE_STRING"}
"message gigl_like.v1.Component > args": {"number": 2, "type": "google.protobuf.Struct", "form": "optional"}
"message gigl_like.v1.ModelConfig > hidden_dim": {"number": 2, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.ModelConfig > out_dim": {"number": 3, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.ModelConfig > dropout": {"number": 4, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.ModelConfig > norm": {"number": 5, "type": "TYPE_STRING", "form": "optional", "choices": ["layer", "none"]}
"message gigl_like.v1.ModelConfig > residual": {"number": 6, "type": "TYPE_BOOL", "form": "optional"}
"message gigl_like.v1.ModelConfig > text_encoder": {"number": 7, "type": "gigl_like.v1.Component", "form": "optional"}
"message gigl_like.v1.ModelConfig > readout": {"number": 8, "type": "TYPE_STRING", "form": "list", "choices": ["sum", "mean", "attention"]}
"message gigl_like.v1.GbmlConfig > trainer_config": {"number": 5, "type": "gigl_like.v1.TrainerConfig", "form": "optional"}
"message gigl_like.v1.TrainerConfig": {}
"message gigl_like.v1.TrainerConfig > cls_path": {"number": 1, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.TrainerConfig > trainer_args": {"number": 2, "type": "google.protobuf.Struct", "form": "optional"}
"message gigl_like.v1.TrainerConfig > num_epochs": {"number": 3, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.TrainerConfig > batch_size": {"number": 4, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.TrainerConfig > seed": {"number": 5, "type": "TYPE_INT32", "form": "optional", "fixed_default": "0", "at_least": 0.0}
"message gigl_like.v1.TrainerConfig > monitor": {"number": 6, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.TrainerConfig > monitor_mode": {"number": 7, "type": "TYPE_STRING", "form": "optional", "choices": ["max", "min"]}
"message gigl_like.v1.TrainerConfig > early_stop_patience": {"number": 8, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.TrainerConfig > optimizer": {"number": 9, "type": "gigl_like.v1.Component", "form": "optional"}
"message gigl_like.v1.TrainerConfig > precision": {"number": 10, "type": "TYPE_STRING", "form": "optional", "fixed_default": "fp32", "choices": ["fp32", "bf16"]}
"message gigl_like.v1.TrainerConfig > capture": {"number": 11, "type": "TYPE_STRING", "form": "optional", "fixed_default": "never", "choices": ["never", "auto", "always"]}
"message gigl_like.v1.TrainerConfig > should_run_baselines": {"number": 12, "type": "TYPE_BOOL", "form": "optional", "fixed_default": "true"}
"message gigl_like.v1.TrainerConfig > scheduler": {"number": 13, "type": "gigl_like.v1.Component", "form": "optional"}
"message gigl_like.v1.TrainerConfig > ema_decay": {"number": 14, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.TrainerConfig > accumulation_steps": {"number": 15, "type": "TYPE_INT32", "form": "optional", "fixed_default": "1", "at_least": 1.0}
"message gigl_like.v1.TrainerConfig > max_grad_norm": {"number": 16, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.TrainerConfig > should_shard_optimizer": {"number": 17, "type": "TYPE_BOOL", "form": "optional"}
"message gigl_like.v1.TrainerConfig > val_every_num_steps": {"number": 18, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.TrainerConfig > eval_batch_size": {"number": 19, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0}
"message gigl_like.v1.TrainerConfig > loading": {"number": 20, "type": "gigl_like.v1.Loading", "form": "optional"}
"message gigl_like.v1.Loading": {}
"message gigl_like.v1.Loading > num_workers": {"number": 1, "type": "TYPE_INT32", "form": "optional", "at_least": 1.0, "below": 257.0}
"message gigl_like.v1.Loading > prefetch": {"number": 2, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0, "below": 257.0}
"message gigl_like.v1.TrainerConfig > eval_loading": {"number": 21, "type": "gigl_like.v1.Loading", "form": "optional"}
"message gigl_like.v1.TrainerConfig > ratio": {"number": 22, "type": "gigl_like.v1.SplitRatio", "form": "optional"}
"message gigl_like.v1.SplitRatio": {}
"message gigl_like.v1.SplitRatio > train": {"number": 1, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.SplitRatio > val": {"number": 2, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.SplitRatio > test": {"number": 3, "type": "TYPE_DOUBLE", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.TrainerConfig > warm_start_uri": {"number": 23, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.TrainerConfig > trackers": {"number": 24, "type": "gigl_like.v1.Component", "form": "list"}
"message gigl_like.v1.GbmlConfig > inferencer_config": {"number": 6, "type": "gigl_like.v1.InferencerConfig", "form": "optional"}
"message gigl_like.v1.InferencerConfig": {}
"message gigl_like.v1.InferencerConfig > cls_path": {"number": 1, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.InferencerConfig > inferencer_args": {"number": 2, "type": "google.protobuf.Struct", "form": "optional"}
"message gigl_like.v1.InferencerConfig > inference_batch_size": {"number": 3, "type": "TYPE_INT32", "form": "optional", "fixed_default": "512", "at_least": 1.0}
"message gigl_like.v1.InferencerConfig > mode": {"number": 4, "type": "TYPE_STRING", "form": "optional", "fixed_default": "auto", "choices": ["auto", "layerwise", "sampled"]}
"message gigl_like.v1.InferencerConfig > top_k": {"number": 5, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.InferencerConfig > loading": {"number": 6, "type": "gigl_like.v1.Loading", "form": "optional"}
"message gigl_like.v1.InferencerConfig > embedding_formats": {"number": 7, "type": "TYPE_STRING", "form": "list", "choices": ["npy", "tsv"]}
"message gigl_like.v1.InferencerConfig > only_ids": {"number": 8, "type": "gigl_like.v1.IdList", "form": "map"}
"message gigl_like.v1.IdList": {}
"message gigl_like.v1.IdList > values": {"number": 3, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.IdList > uri": {"number": 1, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.IdList > id": {"number": 2, "type": "TYPE_STRING", "form": "optional", "fixed_default": "id"}
"message gigl_like.v1.IdList > columns": {"number": 20, "type": "TYPE_STRING", "form": "list"}
"message gigl_like.v1.IdList > delimiter": {"number": 21, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.IdList > encoding": {"number": 22, "type": "TYPE_STRING", "form": "optional", "fixed_default": "utf-8"}
"message gigl_like.v1.IdList > time_format": {"number": 23, "type": "TYPE_STRING", "form": "optional"}
"message gigl_like.v1.IdList > footer_rows": {"number": 24, "type": "TYPE_INT32", "form": "optional", "at_least": 0.0}
"message gigl_like.v1.GbmlConfig > shared_config": {"number": 7, "type": "gigl_like.v1.SharedConfig", "form": "optional"}
"message gigl_like.v1.SharedConfig": {}
"message gigl_like.v1.SharedConfig > output_dir": {"number": 1, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.SharedConfig > cache_dir": {"number": 2, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.SharedConfig > is_graph_directed": {"number": 3, "type": "TYPE_BOOL", "form": "optional", "fixed_default": "false"}
"message gigl_like.v1.SharedConfig > trained_model_metadata": {"number": 4, "type": "gigl_like.v1.TrainedModelMetadata", "form": "optional"}
"message gigl_like.v1.TrainedModelMetadata": {}
"message gigl_like.v1.TrainedModelMetadata > trained_model_uri": {"number": 1, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.SharedConfig > module_dirs": {"number": 5, "type": "TYPE_STRING", "form": "list", "path": true}
"message gigl_like.v1.SharedConfig > gpu_memory_share": {"number": 6, "type": "TYPE_DOUBLE", "form": "optional", "fixed_default": "0.6", "at_least": 0.0, "below": 1.0}
"message gigl_like.v1.SharedConfig > rank_timeout_seconds": {"number": 7, "type": "TYPE_INT32", "form": "optional", "fixed_default": "1800", "at_least": 1.0}
"message gigl_like.v1.GbmlConfig > profiler_config": {"number": 8, "type": "gigl_like.v1.ProfilerConfig", "form": "optional"}
"message gigl_like.v1.ProfilerConfig": {}
"message gigl_like.v1.ProfilerConfig > should_enable_profiler": {"number": 1, "type": "TYPE_BOOL", "form": "optional"}
"message gigl_like.v1.ProfilerConfig > profiler_log_dir": {"number": 2, "type": "TYPE_STRING", "form": "optional", "path": true}
"message gigl_like.v1.GbmlConfig > format_version": {"number": 9, "type": "TYPE_INT32", "form": "optional", "fixed_default": "1", "at_least": 1.0}
"conv sage": {}
"conv gcn": {}
"conv gin": {}
"conv gin > eps": {"default": "0.0"}
"conv gine": {}
"conv gine > eps": {"default": "0.0"}
"conv gat": {}
"conv gat > heads": {"default": "None"}
"conv gat > negative_slope": {"default": "0.2"}
"conv gat > dropout": {"default": "0.0"}
"conv gatv2": {}
"conv transformer": {}
"conv hgt": {}
"tracker tensorboard": {}
"tracker tensorboard > log_dir": {"default": "''"}
"tracker mlflow": {}
"tracker mlflow > tracking_uri": {"default": "''"}
"tracker mlflow > experiment": {"default": "'gigl-like'"}
"tracker mlflow > run_name": {"default": "None"}
"scheduler warmup": {}
"scheduler warmup > warmup_steps": {"default": "None"}
"scheduler warmup > min_factor": {"default": "0.0"}
"scheduler linear": {}
"scheduler linear > warmup_steps": {"default": "None"}
"scheduler linear > min_factor": {"default": "0.0"}
"scheduler cosine": {}
"scheduler cosine > warmup_steps": {"default": "None"}
"scheduler cosine > min_factor": {"default": "0.0"}
"text_encoder": {}
"text_encoder > fine_tune": {"default": "False"}
"text_encoder > lr": {"default": "2e-05"}
"text_encoder > max_length": {"default": "256"}
"text_encoder > pooling": {"default": "'mean'", "choices": ["mean", "cls"]}
"text_encoder > prefix": {"default": "''"}
"text_encoder's name": {"fixed_default": "sentence-transformers/all-MiniLM-L6-v2"}
"GiGL's dataset_config.subgraph_sampler_config.num_hops": {}
"GiGL's dataset_config.subgraph_sampler_config.num_neighbors_to_sample": {}
"GiGL's dataset_config.subgraph_sampler_config.subgraph_sampling_strategy.global_random_uniform": {}
"GiGL's dataset_config.subgraph_sampler_config.num_*_samples*": {}
"GiGL's dataset_config.subgraph_sampler_config.graph_db_config": {}
"GiGL's dataset_config.subgraph_sampler_config.experimental_flags": {}
"GiGL's dataset_config.split_generator_config.split_strategy_cls_path": {}
"GiGL's dataset_config.split_generator_config.split_strategy_args": {}
"GiGL's dataset_config.split_generator_config.assigner_cls_path": {}
"GiGL's dataset_config.split_generator_config.assigner_args.train_split": {}
"GiGL's dataset_config.split_generator_config.assigner_args.val_split": {}
"GiGL's dataset_config.split_generator_config.assigner_args.test_split": {}
"GiGL's dataset_config.split_generator_config.assigner_args.seed": {}
"GiGL's dataset_config.split_generator_config.assigner_args.should_split_edges_symmetrically": {}
"GiGL's graph_metadata.condensed_*_type_map": {}
"GiGL's trainer_config.graph_store_storage_config": {}
"GiGL's inferencer_config.graph_store_storage_config": {}
"GiGL's trainer_config.should_log_to_tensorboard": {}
"GiGL's shared_config.should_skip_training": {}
"GiGL's shared_config.should_skip_inference": {}
"GiGL's shared_config.should_skip_model_evaluation": {}
"GiGL's shared_config.trained_model_metadata.eval_metrics_uri": {}
"GiGL's shared_config.trained_model_metadata.tensorboard_logs_uri": {}
"GiGL's shared_config.trained_model_metadata.scripted_model_uri": {}
"GiGL's shared_config.inference_metadata": {}
"GiGL's shared_config.should_include_isolated_nodes_in_training": {}
"GiGL's shared_config.should_skip_automatic_temp_asset_cleanup": {}
"GiGL's shared_config.preprocessed_metadata_uri": {}
"GiGL's shared_config.flattened_graph_metadata": {}
"GiGL's shared_config.dataset_metadata": {}
"GiGL's shared_config.postprocessed_metadata": {}
"GiGL's shared_config.shared_args": {}
"GiGL's profiler_config.profiler_args": {}
"GiGL's metrics_config": {}
"GiGL's feature_flags": {}
"GiGL's trainer_config.trainer_args.optim_lr": {}
"GiGL's trainer_config.trainer_args.learning_rate": {}
"GiGL's trainer_config.trainer_args.optim_weight_decay": {}
"GiGL's trainer_config.trainer_args.num_epochs": {}
"GiGL's trainer_config.trainer_args.main_sample_batch_size": {}
"GiGL's trainer_config.trainer_args.main_batch_size": {}
"GiGL's trainer_config.trainer_args.train_batch_size": {}
"GiGL's trainer_config.trainer_args.batch_size": {}
"GiGL's trainer_config.trainer_args.random_negative_sample_batch_size": {}
"GiGL's trainer_config.trainer_args.random_batch_size": {}
"GiGL's trainer_config.trainer_args.num_neighbors": {}
"GiGL's trainer_config.trainer_args.hid_dim": {}
"GiGL's trainer_config.trainer_args.out_dim": {}
"GiGL's trainer_config.trainer_args.gnn_model_class_path": {}
"GiGL's trainer_config.trainer_args.early_stop_patience": {}
"GiGL's trainer_config.trainer_args.early_stop_criterion": {}
"GiGL's trainer_config.trainer_args.val_every_n*_batch*": {}
"GiGL's trainer_config.trainer_args.num_val": {}
"GiGL's trainer_config.trainer_args.num_test": {}
"GiGL's trainer_config.trainer_args.num_*_batches": {}
"GiGL's trainer_config.trainer_args.*_num_workers": {}
"GiGL's trainer_config.trainer_args.num_layers": {}
"GiGL's trainer_config.trainer_args.num_classes": {}
"GiGL's trainer_config.trainer_args.log_every_n_batch": {}
"GiGL's trainer_config.trainer_args.random_negative_sample_batch_size_for_evaluation": {}
"GiGL's trainer_config.trainer_args.should_enable_find_unused_parameters": {}
"GiGL's trainer_config.trainer_args.should_l2_normalize_output": {}
"GiGL's trainer_config.trainer_args.ssl_positive_label_percentage": {}
"GiGL's inferencer_config.inferencer_args.optim_lr": {}
"GiGL's inferencer_config.inferencer_args.learning_rate": {}
"GiGL's inferencer_config.inferencer_args.optim_weight_decay": {}
"GiGL's inferencer_config.inferencer_args.num_epochs": {}
"GiGL's inferencer_config.inferencer_args.main_sample_batch_size": {}
"GiGL's inferencer_config.inferencer_args.main_batch_size": {}
"GiGL's inferencer_config.inferencer_args.train_batch_size": {}
"GiGL's inferencer_config.inferencer_args.batch_size": {}
"GiGL's inferencer_config.inferencer_args.random_negative_sample_batch_size": {}
"GiGL's inferencer_config.inferencer_args.random_batch_size": {}
"GiGL's inferencer_config.inferencer_args.num_neighbors": {}
"GiGL's inferencer_config.inferencer_args.hid_dim": {}
"GiGL's inferencer_config.inferencer_args.out_dim": {}
"GiGL's inferencer_config.inferencer_args.gnn_model_class_path": {}
"GiGL's inferencer_config.inferencer_args.early_stop_patience": {}
"GiGL's inferencer_config.inferencer_args.early_stop_criterion": {}
"GiGL's inferencer_config.inferencer_args.val_every_n*_batch*": {}
"GiGL's inferencer_config.inferencer_args.num_val": {}
"GiGL's inferencer_config.inferencer_args.num_test": {}
"GiGL's inferencer_config.inferencer_args.num_*_batches": {}
"GiGL's inferencer_config.inferencer_args.*_num_workers": {}
"GiGL's inferencer_config.inferencer_args.num_layers": {}
"GiGL's inferencer_config.inferencer_args.num_classes": {}
"GiGL's inferencer_config.inferencer_args.log_every_n_batch": {}
"GiGL's inferencer_config.inferencer_args.random_negative_sample_batch_size_for_evaluation": {}
"GiGL's inferencer_config.inferencer_args.should_enable_find_unused_parameters": {}
"GiGL's inferencer_config.inferencer_args.should_l2_normalize_output": {}
"GiGL's inferencer_config.inferencer_args.ssl_positive_label_percentage": {}
"GiGL's NodeClassificationModelingTaskSpec": {}
"GiGL's NodeAnchorBasedLinkPredictionModelingTaskSpec": {}
"spec node_classification": {"class": "gigl_like.tasks.NodeClassification"}
"spec node_regression": {"class": "gigl_like.tasks.NodeRegression"}
"spec link_prediction": {"class": "gigl_like.tasks.LinkPrediction"}
"spec edge_classification": {"class": "gigl_like.tasks.EdgeClassification"}
"spec edge_regression": {"class": "gigl_like.tasks.EdgeRegression"}
"spec graph_classification": {"class": "gigl_like.tasks.GraphClassification"}
"spec graph_regression": {"class": "gigl_like.tasks.GraphRegression"}
"spec masked_pretraining": {"class": "gigl_like.tasks.MaskedPretraining"}
"spec contrastive_pretraining": {"class": "gigl_like.tasks.ContrastivePretraining"}
"optimizer adadelta": {"class": "torch.optim.Adadelta"}
"optimizer adafactor": {"class": "torch.optim.Adafactor"}
"optimizer adagrad": {"class": "torch.optim.Adagrad"}
"optimizer adam": {"class": "torch.optim.Adam"}
"optimizer adamax": {"class": "torch.optim.Adamax"}
"optimizer adamw": {"class": "torch.optim.AdamW"}
"optimizer asgd": {"class": "torch.optim.ASGD"}
"optimizer nadam": {"class": "torch.optim.NAdam"}
"optimizer radam": {"class": "torch.optim.RAdam"}
"optimizer rmsprop": {"class": "torch.optim.RMSprop"}
"optimizer rprop": {"class": "torch.optim.Rprop"}
"optimizer sgd": {"class": "torch.optim.SGD"}
"scheduler step": {"class": "torch.optim.lr_scheduler.StepLR"}
"scheduler plateau": {"class": "torch.optim.lr_scheduler.ReduceLROnPlateau"}
