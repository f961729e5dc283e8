# Predicts held-out citations from the graph alone, since the papers have no features.
dataset_config:
  nodes:
    paper:
      uri: ../../data/pubmed_link/nodes.csv
      id: id
  edges:
    - src_node_type: paper
      relation: cites
      dst_node_type: paper
      uri: ../../data/pubmed_link/edges.csv
      src: src
      dst: dst
  split: {column: split}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    eval_negatives: {uri: ../../data/pubmed_link/negatives.csv, src: src, dst: dst}
