# Written by gigl-like, with every default filled in.
dataset_config:
  nodes:
    order:
      encoding: utf-8
      features:
      - price
      graph_id: item
      id: order
      on_duplicate_id: error
      scaling: standard
      uri: ../../../tables/orders.csv
  edges:
  - uri: ../../../tables/orders.csv
    scaling: standard
    src_node_type: order
    relation: follows
    dst_node_type: order
    src: first
    dst: order
    on_unknown_node: error
    parallel_edges: keep
    encoding: utf-8
  split:
    hash:
      val: 0.3
      test: 0.1
      seed: 0
  sampling:
    num_neighbors:
    - -1
    - -1
    - -1
    strategy: uniform
  graphs:
    uri: ../../../tables/items.csv
    id: id
    features:
    - size
    scaling: standard
    on_duplicate_id: error
    encoding: utf-8
  feature_dtype: float32
  num_partitions: 1
graph_metadata: {}
task_metadata:
  graph_based_task_metadata:
    labels:
    - weight
    min_precision: 0.9
model_config:
  conv:
    name: gin
  hidden_dim: 8
  out_dim: 8
  dropout: 0.0
  norm: layer
  residual: true
  readout:
  - sum
  - mean
  - attention
trainer_config:
  cls_path: graph_regression
  num_epochs: 3
  batch_size: 64
  seed: 0
  monitor: rmse
  monitor_mode: min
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
  output_dir: ../../../graph_regression/out
  cache_dir: ../../../graph_regression/cache
  is_graph_directed: false
  gpu_memory_share: 0.6
  rank_timeout_seconds: 1800
format_version: 1
