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
      categorical:
      - town
      - street
      - tags
      features:
      - age
      - taste
      uri: ../tables/users.csv
  split:
    hash:
      test: 0.1
      val: 0.1
model_config:
  conv: gcn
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
  batch_size: 64
  early_stop_patience: 0
  ema_decay: 0.5
  num_epochs: 3
  scheduler: cosine
  should_run_baselines: false
  trainer_args:
    class_weights: balanced
