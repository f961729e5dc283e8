# Written by gigl-like, with every default filled in.
dataset_config:
  nodes:
    user:
      encoding: utf-8
      id: id
      on_duplicate_id: error
      scaling: standard
      text:
      - note
      uri: ../../tables/users.csv
  edges:
  - uri: ../../tables/orders.csv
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
    encoding: utf-8
  split:
    hash:
      val: 0.1
      test: 0.1
      seed: 0
  sampling:
    num_neighbors:
    - 5
    strategy: weighted
  feature_dtype: float32
  num_partitions: 1
graph_metadata: {}
task_metadata:
  node_based_task_metadata:
    supervision_node_types:
    - user
    labels:
    - segment
    min_precision: 0.9
model_config:
  conv:
    name: sage
  hidden_dim: 8
  out_dim: 8
  dropout: 0.0
  norm: layer
  residual: true
  text_encoder:
    name: ../../tables/encoder
    args:
      fine_tune: true
      lr: 0.001
      prefix: ''
      pooling: mean
      max_length: 256.0
trainer_config:
  cls_path: node_classification
  trainer_args:
    class_weights: none
    focal_gamma: 0.0
  num_epochs: 3
  batch_size: 64
  seed: 0
  monitor: acc
  monitor_mode: max
  early_stop_patience: 0
  optimizer:
    name: adamw
    args:
      lr: 0.01
      weight_decay: 0.5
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
  output_dir: ../../fine_tuned_text/out
  cache_dir: ../../fine_tuned_text/cache
  is_graph_directed: false
  gpu_memory_share: 0.6
  rank_timeout_seconds: 1800
format_version: 1
