dataset_config:
  edges:
  - dst: item
    dst_node_type: item
    features:
    - price
    relation: buys
    src: user
    src_node_type: user
    uri: ../tables/orders.csv
    weight: quantity
  nodes:
    user:
      features:
      - taste
      uri: ../tables/users.parquet
  num_partitions: 2
  split:
    table:
      column: split
      uri: ../tables/users.parquet
model_config:
  conv: sage
  dropout: 0
  hidden_dim: 8
shared_config:
  cache_dir: cache
  output_dir: out
task_metadata:
  node_based_task_metadata:
    labels:
    - segment
trainer_config:
  batch_size: 16
  early_stop_patience: 0
  num_epochs: 3
  should_run_baselines: false
