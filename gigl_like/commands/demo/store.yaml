# Synthetic data: no real customer is in it, and its scores say nothing about real churn.
dataset_config:
  database: {uri: ../store.sqlite}
task_metadata:
  predictive_query:
    query: >
      PREDICT COUNT(orders.*, 0, 30, days) = 0
      FOR EACH customers.customer_id
      WHERE COUNT(orders.*, -60, 0, days) > 0
shared_config: {output_dir: out}
