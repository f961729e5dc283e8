# Validation accuracy over three seeds: 0.932, against 0.906 with the defaults.
dataset_config:
  graphs: {uri: ../../data/mutag/graphs.csv, id: graph_id}
  nodes:
    atom:
      uri: ../../data/mutag/nodes.csv
      id: id
      graph_id: graph_id
      categorical: [atom]
  edges:
  - src_node_type: atom
    relation: bond
    dst_node_type: atom
    uri: ../../data/mutag/edges.csv
    src: src
    dst: dst
    categorical: [bond]
  split:
    hash: {val: 0.2, test: 0.2}
  sampling: {num_neighbors: [-1, -1, -1, -1]}
task_metadata:
  graph_based_task_metadata:
    labels: [label]
shared_config: {is_graph_directed: true}
model_config: {hidden_dim: 32}
trainer_config:
  monitor: acc
  optimizer: {args: {lr: 0.003}}
