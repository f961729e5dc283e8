# Predicts held-out citations, and tells them from a fixed list of pairs that are not citations.
dataset_config:
  nodes:
    paper:
      uri: ../../data/cora/nodes.parquet
      id: id
      features: [features]
  edges:
    - src_node_type: paper
      relation: cites
      dst_node_type: paper
      uri: ../../data/cora_link/edges.csv
      src: src
      dst: dst
  split: {column: split}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    eval_negatives: {uri: ../../data/cora_link/negatives.csv, src: src, dst: dst}
