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
    encoding: utf-8
  split:
    hash:
      val: 0.1
      test: 0.1
      seed: 0
  sampling:
    num_neighbors:
    - 25
    - 10
    strategy: weighted
  feature_dtype: float32
  num_partitions: 1
graph_metadata: {}
task_metadata:
  node_based_task_metadata:
    supervision_node_types:
    - user
    min_precision: 0.9
model_config:
  conv:
    name: hgt
  hidden_dim: 8
  out_dim: 8
  dropout: 0.0
  norm: none
  residual: false
trainer_config:
  cls_path: contrastive_pretraining
  trainer_args:
    mask_rate: 0.3
    temperature: 0.5
  num_epochs: 3
  batch_size: 64
  seed: 0
  monitor: loss
  monitor_mode: min
  early_stop_patience: 0
  optimizer:
    name: adamw
    args:
      lr: 0.003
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
  output_dir: ../../../contrastive_pretraining/out
  cache_dir: ../../../contrastive_pretraining/cache
  is_graph_directed: false
  gpu_memory_share: 0.6
  rank_timeout_seconds: 1800
format_version: 1
