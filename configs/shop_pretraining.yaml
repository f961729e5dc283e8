# Learns the demo's synthetic shop with no labels. Run `gigl-like demo` first.
dataset_config:
  nodes:
    customer: {uri: ../gigl-like-demo/shop/customers.csv, id: customer_id, features: [account_days, returns],
               categorical: [country]}
    product: {uri: ../gigl-like-demo/shop/products.csv, id: product_id, features: [price], categorical: [category]}
    device: {uri: ../gigl-like-demo/shop/devices.csv, id: device_id, features: [logins]}
  edges:
    - {src_node_type: customer, relation: buys, dst_node_type: product, uri: ../gigl-like-demo/shop/orders.csv,
       src: customer_id, dst: product_id, features: [quantity]}
    - {src_node_type: customer, relation: uses, dst_node_type: device, uri: ../gigl-like-demo/shop/logins.csv,
       src: customer_id, dst: device_id}
  split:
    hash: {val: 0.15, test: 0.15}
task_metadata:
  node_based_task_metadata: {supervision_node_types: [customer]}
model_config: {conv: {name: sage}, hidden_dim: 64}
trainer_config: {cls_path: contrastive_pretraining, num_epochs: 3}
