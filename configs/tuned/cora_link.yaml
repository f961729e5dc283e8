# Validation roc_auc: 0.955, against 0.949 with the defaults.
dataset_config:
  nodes:
    paper:
      uri: ../../data/cora/nodes.parquet
      id: id
      features: [features]
  edges:
  - {src_node_type: paper, relation: cites, dst_node_type: paper, uri: ../../data/cora_link/edges.csv, src: src,
    dst: dst}
  split: {column: split}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    eval_negatives: {uri: ../../data/cora_link/negatives.csv, src: src, dst: dst}
model_config: {hidden_dim: 256}
trainer_config:
  ema_decay: 0.95
  monitor: roc_auc
  trainer_args: {temperature: 0.2}
