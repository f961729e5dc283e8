# Predicts a paper's arXiv category from its citations and its title, which a pretrained language model encodes.
dataset_config:
  nodes:
    paper:
      uri: ../../data/arxiv_2023/nodes.parquet
      id: id
      text: [text]
  edges:
    - src_node_type: paper
      relation: cites
      dst_node_type: paper
      uri: ../../data/arxiv_2023/edges.csv.gz
      src: src
      dst: dst
  split: {column: split}
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [paper]
    labels: [label]
model_config:
  text_encoder: {name: sentence-transformers/all-MiniLM-L6-v2}
