# Predicts whether a molecule causes mutations, from tables of its atoms and bonds.
dataset_config:
  graphs:
    uri: ../../data/mutag/graphs.csv
    id: graph_id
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
task_metadata:
  graph_based_task_metadata:
    labels: [label]
# Each bond already has a row for each direction, so no reverse edges are added.
shared_config: {is_graph_directed: true}
