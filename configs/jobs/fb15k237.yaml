# Completes held-out triples among Freebase's entities.
dataset_config:
  edges:
    - src_node_type: entity
      relation_column: relation
      dst_node_type: entity
      uri: ../../data/fb15k237/triples.parquet
      src: head
      dst: tail
  split: {column: split}
task_metadata:
  knowledge_graph_task_metadata: {}
