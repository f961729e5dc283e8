dataset_config:
  edges:
  - dst: item
    dst_node_type: item
    features:
    - price
    relation: buys
    src: user
    src_node_type: user
    time: at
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
    time:
      test: '2024-04-01'
      val: '2024-03-15'
model_config:
  conv: gatv2
  dropout: 0
  hidden_dim: 8
shared_config:
  cache_dir: cache
  output_dir: out
task_metadata:
  link_based_task_metadata:
    labels:
    - stars
trainer_config:
  batch_size: 64
  cls_path: edge_regression
  early_stop_patience: 0
  num_epochs: 3
  optimizer:
    args:
      lr: 0.01
      momentum: 0.9
    name: sgd
  should_run_baselines: false
