# Recommends 20 products to each household, and is scored on what it buys later, whether or not it bought it before.
dataset_config:
  edges:
    - src_node_type: household
      relation: buys
      dst_node_type: product
      uri: ../../data/complete_journey/transactions.parquet
      src: household_id
      dst: product_id
      time: transaction_timestamp
  split:
    time: {val: 2017-12-04, test: 2017-12-18}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    repeats: allow
inferencer_config: {top_k: 20}
