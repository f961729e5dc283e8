# Validation macro_f1: 0.902, against 0.878 with the defaults.
dataset_config:
  nodes:
    paper:
      uri: ../../data/acm/paper.parquet
      id: id
      features: [features]
  edges:
  - {src_node_type: paper, relation: by, dst_node_type: author, uri: ../../data/acm/paper_author.csv, src: paper_id,
    dst: author_id}
  - {src_node_type: paper, relation: about, dst_node_type: subject, uri: ../../data/acm/paper_subject.csv, src: paper_id,
    dst: subject_id}
  split: {column: split}
  sampling:
    num_neighbors: [-1, -1]
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
model_config: {hidden_dim: 32, dropout: 0.6}
