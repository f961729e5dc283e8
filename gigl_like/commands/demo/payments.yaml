# Synthetic data: no real payment is in it, and its scores say nothing about real fraud.
# Each payment is a node with a time, so it is judged by what was known before it.
dataset_config:
  nodes:
    payment: {uri: payments.csv, id: payment_id, features: [amount], time: paid_at}
  edges:
    - {src_node_type: card, relation: makes, dst_node_type: payment, uri: payments.csv, src: card_id, dst: payment_id}
    - {src_node_type: terminal, relation: takes, dst_node_type: payment, uri: payments.csv,
       src: terminal_id, dst: payment_id}
    - {src_node_type: card, relation: disputes, dst_node_type: terminal, uri: chargebacks.csv,
       src: card_id, dst: terminal_id, time: reported_at}
  split:
    time: {val: 2024-05-01, test: 2024-06-01}
  sampling: {num_neighbors: [5, 5], strategy: recent}
task_metadata:
  node_based_task_metadata: {labels: [is_fraud]}
model_config: {hidden_dim: 32}
trainer_config: {num_epochs: 5, monitor: pr_auc}
shared_config: {output_dir: out}
