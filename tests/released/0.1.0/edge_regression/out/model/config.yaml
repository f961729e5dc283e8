# Written by gigl-like, with every default filled in.
dataset_config:
  nodes:
    item:
      encoding: utf-8
      features:
      - size
      id: id
      on_duplicate_id: error
      scaling: standard
      uri: ../../../tables/items.csv
    user:
      encoding: utf-8
      features:
      - age
      id: id
      on_duplicate_id: error
      scaling: standard
      uri: ../../../tables/users.csv
  edges:
  - uri: ../../../tables/orders.csv
    features:
    - price
    scaling: standard
    src_node_type: user
    relation: buys
    dst_node_type: item
    src: user
    dst: item
    weight: quantity
    on_unknown_node: error
    parallel_edges: keep
    time: at
    encoding: utf-8
  split:
    time:
      val: "2024-03-15"
      test: "2024-04-01"
  sampling:
    num_neighbors:
    - 10
    - 5
    strategy: weighted
  feature_dtype: float32
  num_partitions: 1
graph_metadata: {}
task_metadata:
  link_based_task_metadata:
    supervision_edge_types:
    - src_node_type: user
      relation: buys
      dst_node_type: item
    labels:
    - stars
    min_precision: 0.9
model_config:
  conv:
    name: gatv2
  hidden_dim: 8
  out_dim: 8
  dropout: 0.0
  norm: layer
  residual: true
trainer_config:
  cls_path: edge_regression
  num_epochs: 3
  batch_size: 64
  seed: 0
  monitor: rmse
  monitor_mode: min
  early_stop_patience: 0
  optimizer:
    name: sgd
    args:
      momentum: 0.9
      lr: 0.01
  precision: fp32
  capture: never
  should_run_baselines: false
  ema_decay: 0.077
  accumulation_steps: 1
  trackers:
  - name: tensorboard
inferencer_config:
  inference_batch_size: 512
  mode: auto
shared_config:
  output_dir: ../../../edge_regression/out
  cache_dir: ../../../edge_regression/cache
  is_graph_directed: false
  gpu_memory_share: 0.6
  rank_timeout_seconds: 1800
format_version: 1
