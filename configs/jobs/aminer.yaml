# Predicts a paper's research area from its authors and references. No node has features.
dataset_config:
  nodes:
    paper:
      uri: ../../data/aminer/paper.csv
      id: id
  edges:
    - src_node_type: paper
      relation: by
      dst_node_type: author
      uri: ../../data/aminer/paper_author.csv.gz
      src: paper_id
      dst: author_id
    - src_node_type: paper
      relation: cites
      dst_node_type: reference
      uri: ../../data/aminer/paper_reference.csv.gz
      src: paper_id
      dst: reference_id
  split: {column: split}
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
