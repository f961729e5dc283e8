dataset_config:
  edges:
  - dst: order
    dst_node_type: order
    relation: follows
    src: first
    src_node_type: order
    uri: ../tables/orders.csv
  graphs:
    features:
    - size
    id: id
    uri: ../tables/items.csv
  nodes:
    order:
      features:
      - price
      graph_id: item
      id: order
      uri: ../tables/orders.csv
  split:
    hash:
      test: 0.1
      val: 0.3
model_config:
  dropout: 0
  hidden_dim: 8
  readout:
  - sum
  - mean
  - attention
shared_config:
  cache_dir: cache
  output_dir: out
task_metadata:
  graph_based_task_metadata:
    labels:
    - weight
trainer_config:
  batch_size: 64
  early_stop_patience: 0
  num_epochs: 3
  should_run_baselines: false
