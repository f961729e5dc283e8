# Validation roc_auc: 0.842, against 0.832 with the defaults. gcn came close.
dataset_config:
  nodes:
    worker:
      uri: ../../data/tolokers/nodes.tsv
      id: id
      features: ['*_rate', english_profile, english_tested]
      categorical: [education]
  edges:
  - {src_node_type: worker, relation: shares_task, dst_node_type: worker, uri: ../../data/tolokers/edges.parquet,
    src: src, dst: dst}
  split:
    table: {uri: ../../data/tolokers/splits.csv.gz, id: id, column: split_1}
task_metadata:
  node_based_task_metadata:
    supervision_node_types: [worker]
    labels: [banned]
trainer_config: {monitor: roc_auc}
model_config: {conv: gat}
