# Predicts held-out citations from abstracts, which a pretrained language model encodes.
dataset_config:
  nodes:
    paper:
      uri: ../../data/cora_text/nodes.parquet
      id: id
      text: [text]
  edges:
    - src_node_type: paper
      relation: cites
      dst_node_type: paper
      uri: ../../data/cora_text/edges.csv
      src: src
      dst: dst
  split:
    hash: {val: 0.05, test: 0.1}
task_metadata:
  node_anchor_based_link_prediction_task_metadata: {}
model_config:
  text_encoder: {name: sentence-transformers/all-MiniLM-L6-v2}
