# Validation accuracy over five seeds: 0.803, against 0.802 with the defaults. Seven other settings were no better.
dataset_config:
  nodes:
    paper:
      uri: ../../data/cora/nodes.parquet
      id: id
      features: [features]
  edges:
  - {src_node_type: paper, relation: cites, dst_node_type: paper, uri: ../../data/cora/edges.csv, src: src, dst: dst}
  split: {column: split}
  sampling:
    num_neighbors: [-1, -1]
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
model_config:
  conv:
    name: gat
    args: {heads: 8, dropout: 0.6}
  dropout: 0.6
  norm: none
  residual: false
