# Predicts whether a company's financial statement is fraudulent, from its figures and its business ties.
dataset_config:
  nodes:
    company:
      uri: ../../data/fdcompcn/nodes.parquet
      id: id
      features: ["f*"]
  edges:
    - src_node_type: company
      relation: invests
      dst_node_type: company
      uri: ../../data/fdcompcn/edges_invest.parquet
    - src_node_type: company
      relation: supplies
      dst_node_type: company
      uri: ../../data/fdcompcn/edges_provide.parquet
    - src_node_type: company
      relation: sells
      dst_node_type: company
      uri: ../../data/fdcompcn/edges_sale.parquet
  split: {column: split}
task_metadata:
  node_based_task_metadata:
    labels: [label]
trainer_config: {monitor: roc_auc}
