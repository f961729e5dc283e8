# Zachary's karate club (W. W. Zachary, 1977), as networkx ships it. Members have no features, so each gets a learned vector.
dataset_config:
  nodes:
    member: {uri: members.csv, id: member}
  edges:
    - {src_node_type: member, relation: meets, dst_node_type: member, uri: ties.csv, src: a, dst: b, weight: contexts}
  split: {column: split}
task_metadata:
  node_based_task_metadata: {labels: [club]}
model_config: {conv: {name: gcn}}
shared_config: {output_dir: out}
