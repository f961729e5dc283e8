# Completes held-out triples among biomedical concepts.
dataset_config:
  edges:
    - src_node_type: entity
      relation_column: relation
      dst_node_type: entity
      uri: ../../data/umls/triples.tsv
      src: head
      dst: tail
  split: {column: split}
task_metadata:
  knowledge_graph_task_metadata: {}
