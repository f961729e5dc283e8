# A link task of your own, on the demo's synthetic bookshop. Run `make demo` first.
dataset_config:
  nodes:
    book: {uri: ../gigl-like-demo/books/books.csv, id: book_id, categorical: [genre], time: released}
  edges:
    - {src_node_type: reader, relation: buys, dst_node_type: book, uri: ../gigl-like-demo/books/purchases.csv,
       src: reader_id, dst: book_id, time: bought_at}
  split:
    time: {val: 2024-06-03, test: 2024-06-17}
task_metadata:
  node_anchor_based_link_prediction_task_metadata: {}
trainer_config: {cls_path: task_specs.bpr.Bpr, num_epochs: 4}
inferencer_config: {top_k: 5}
shared_config: {module_dirs: [..], output_dir: ../gigl-like-demo/books/bpr-out}
