# Finds a synthetic book's genre from its title. Run `gigl-like demo` first, and install the text extra.
dataset_config:
  nodes:
    book: {uri: ../gigl-like-demo/books/books.csv, id: book_id, text: [title]}
  edges:
    - {src_node_type: reader, relation: buys, dst_node_type: book, uri: ../gigl-like-demo/books/purchases.csv,
       src: reader_id, dst: book_id}
task_metadata:
  node_based_task_metadata: {labels: [genre]}
model_config:
  text_encoder: {name: sentence-transformers/all-MiniLM-L6-v2, args: {max_length: 64}}
trainer_config: {num_epochs: 15}
