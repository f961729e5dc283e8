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
    item:
      features:
      - size
      uri: ../tables/items.csv
    user:
      features:
      - age
      uri: ../tables/users.csv
  split:
    column: split
model_config:
  conv: transformer
  dropout: 0
  hidden_dim: 8
shared_config:
  cache_dir: cache
  output_dir: out
task_metadata:
  link_based_task_metadata:
    labels:
    - returned
trainer_config:
  batch_size: 64
  early_stop_patience: 0
  num_epochs: 3
  should_run_baselines: false
