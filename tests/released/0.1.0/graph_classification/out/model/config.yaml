# Written by gigl-like, with every default filled in.
dataset_config:
  split:
    scaffold:
      val: 0.2
      test: 0.2
  sampling:
    num_neighbors:
    - -1
    - -1
    - -1
    strategy: uniform
  graphs:
    uri: ../../../tables/molecules.csv
    scaling: standard
    on_duplicate_id: error
    smiles: smiles
    morgan_bits: 32
    encoding: utf-8
  feature_dtype: float32
  num_partitions: 1
graph_metadata: {}
task_metadata:
  graph_based_task_metadata:
    labels:
    - has_halogen
    min_precision: 0.9
model_config:
  conv:
    name: gine
  hidden_dim: 8
  out_dim: 8
  dropout: 0.0
  norm: layer
  residual: true
  readout:
  - mean
  - sum
trainer_config:
  cls_path: graph_classification
  trainer_args:
    class_weights: none
    focal_gamma: 0.0
  num_epochs: 3
  batch_size: 64
  seed: 0
  monitor: roc_auc
  monitor_mode: max
  early_stop_patience: 0
  optimizer:
    name: adamw
    args:
      lr: 0.001
      weight_decay: 0.01
  precision: fp32
  capture: never
  should_run_baselines: false
  accumulation_steps: 1
  trackers:
  - name: tensorboard
inferencer_config:
  inference_batch_size: 512
  mode: auto
shared_config:
  output_dir: ../../../graph_classification/out
  cache_dir: ../../../graph_classification/cache
  is_graph_directed: false
  gpu_memory_share: 0.6
  rank_timeout_seconds: 1800
format_version: 1
