# Predicts a paper's topic from its words and citations.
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
      uri: ../../data/cora/edges.csv
      src: src
      dst: dst
  split: {column: split}
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
