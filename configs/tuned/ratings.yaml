# The defaults stand. Validation did not gain from more decay and dropout, a narrower model, or more neighbours at a higher rate.
dataset_config:
  edges:
  - {src_node_type: user, relation: rates, dst_node_type: movie, uri: ../../data/movietweetings/ratings.csv.gz,
    src: user_id, dst: movie_id, time: timestamp}
  split:
    time: {val: 2013-08-04, test: 2013-08-18}
task_metadata:
  link_based_task_metadata:
    labels: [rating]
trainer_config: {cls_path: edge_regression}
