# A spec with its own model and loop, on the tables that `make demo` writes.
dataset_config:
  nodes:
    member: {uri: ../gigl-like-demo/karate/members.csv, id: member}
  edges:
    - {src_node_type: member, relation: meets, dst_node_type: member, uri: ../gigl-like-demo/karate/ties.csv, src: a, dst: b}
  split: {column: split}
task_metadata:
  node_based_task_metadata: {labels: [club]}
trainer_config: {cls_path: task_specs.own_loop.OwnLoop, num_epochs: 20, batch_size: 4}
shared_config: {module_dirs: [..], output_dir: ../gigl-like-demo/karate/own-loop-out}
