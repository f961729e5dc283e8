# Validation recall@20: 0.262, against 0.257 with the defaults, on one seed. Seed 0 reverses that.
dataset_config:
  nodes:
    movie: {uri: ../../data/movietweetings/movies.csv, id: movie_id}
  edges:
  - {src_node_type: user, relation: rates, dst_node_type: movie, uri: ../../data/movietweetings/ratings.csv.gz,
    src: user_id, dst: movie_id, time: timestamp}
  split:
    time: {val: 2013-08-04, test: 2013-08-18}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    supervision_edge_types:
    - {src_node_type: user, relation: rates, dst_node_type: movie}
inferencer_config: {top_k: 20}
trainer_config: {ema_decay: 0.99}
