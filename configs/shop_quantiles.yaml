# A custom task, on the synthetic tables that `make demo` writes: a range for each customer's mean price.
dataset_config:
  nodes:
    customer: {uri: ../gigl-like-demo/shop/customers.csv, id: customer_id, features: [account_days]}
    product: {uri: ../gigl-like-demo/shop/products.csv, id: product_id, features: [price]}
  edges:
    - {src_node_type: customer, relation: buys, dst_node_type: product, uri: ../gigl-like-demo/shop/orders.csv,
       src: customer_id, dst: product_id}
task_metadata:
  node_based_task_metadata: {supervision_node_types: [customer], labels: [mean_price]}
trainer_config:
  cls_path: task_specs.quantile_regression.QuantileRegression
  trainer_args: {coverage: 0.9}
  monitor: loss
  num_epochs: 10
shared_config: {module_dirs: [..], output_dir: ../gigl-like-demo/shop/quantiles-out}
