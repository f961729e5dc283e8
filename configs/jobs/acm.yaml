# Predicts a paper's research area from its words, authors and subject. Only papers need a node table.
dataset_config:
  nodes:
    paper:
      uri: ../../data/acm/paper.parquet
      id: id
      features: [features]
  edges:
    - src_node_type: paper
      relation: by
      dst_node_type: author
      uri: ../../data/acm/paper_author.csv
      src: paper_id
      dst: author_id
    - src_node_type: paper
      relation: about
      dst_node_type: subject
      uri: ../../data/acm/paper_subject.csv
      src: paper_id
      dst: subject_id
  split: {column: split}
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
