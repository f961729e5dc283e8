# Synthetic data: no real reader is in it, and its scores say nothing about real recommendations.
dataset_config:
  nodes:
    book: {uri: books.csv, id: book_id, categorical: [genre], time: released}
  edges:
    - {src_node_type: reader, relation: buys, dst_node_type: book, uri: purchases.csv,
       src: reader_id, dst: book_id, time: bought_at}
  split:
    time: {val: 2024-06-03, test: 2024-06-17}
task_metadata:
  node_anchor_based_link_prediction_task_metadata: {}
trainer_config: {num_epochs: 5}
inferencer_config: {top_k: 5}
shared_config: {output_dir: out}
