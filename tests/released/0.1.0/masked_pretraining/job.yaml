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
      text:
      - note
      uri: ../tables/users.csv
model_config:
  conv: sage
  dropout: 0
  hidden_dim: 8
  text_encoder:
    args:
      max_length: 8
    name: ../tables/encoder
shared_config:
  cache_dir: cache
  output_dir: out
task_metadata:
  node_based_task_metadata: {}
trainer_config:
  batch_size: 64
  cls_path: masked_pretraining
  early_stop_patience: 0
  num_epochs: 3
  should_run_baselines: false
