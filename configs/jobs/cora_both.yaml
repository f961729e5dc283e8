# The tasks of `cora` and `cora_link` on one encoder. The labels are learned without the held-out citations.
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
  multi_task_metadata:
    tasks:
      - name: topic
        task_metadata:
          node_based_task_metadata: {labels: [label]}
      - name: cites
        task_metadata:
          node_anchor_based_link_prediction_task_metadata:
            eval_negatives: {uri: ../../data/cora_link/negatives.csv, src: src, dst: dst}
