# Predicts whom a student writes to next. Each held-out message is scored with every earlier one in the graph.
dataset_config:
  edges:
    - src_node_type: student
      relation: writes
      dst_node_type: student
      uri: ../../data/uci_messages/edges.parquet
      time: time
  split:
    time: {val: 3834805, test: 6714637}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    repeats: allow
    evaluate_as_of: link
trainer_config: {monitor: pr_auc}
