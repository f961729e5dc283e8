# The demo's synthetic payments, as edges from cards to terminals. Run `gigl-like demo` first.
dataset_config:
  edges:
    - {src_node_type: card, relation: pays, dst_node_type: terminal, uri: ../gigl-like-demo/payments/payments.csv,
       src: card_id, dst: terminal_id, features: [amount], time: paid_at}
  split:
    time: {val: 2024-05-01, test: 2024-06-01}
task_metadata:
  link_based_task_metadata: {labels: [is_fraud]}
trainer_config: {num_epochs: 3, monitor: pr_auc}
