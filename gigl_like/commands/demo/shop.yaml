# Synthetic data: no real customer is in it, and its scores say nothing about real fraud.
# Fraudsters look much like other customers, but they share devices and favour gift cards.
dataset_config:
  nodes:
    customer: {uri: customers.csv, id: customer_id, features: [account_days, returns], categorical: [country]}
    product: {uri: products.csv, id: product_id, features: [price], categorical: [category]}
    device: {uri: devices.csv, id: device_id, features: [logins]}
  edges:
    - {src_node_type: customer, relation: buys, dst_node_type: product, uri: orders.csv,
       src: customer_id, dst: product_id, features: [quantity]}
    - {src_node_type: customer, relation: uses, dst_node_type: device, uri: logins.csv, src: customer_id, dst: device_id}
  split:
    hash: {val: 0.15, test: 0.15}
task_metadata:
  node_based_task_metadata: {supervision_node_types: [customer], labels: [is_fraud]}
trainer_config: {num_epochs: 15}
shared_config: {output_dir: out}
