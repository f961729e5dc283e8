# Recommends 20 movies to each user, and is scored on the movies that they rate later.
dataset_config:
  nodes:
    movie:
      uri: ../../data/movietweetings/movies.csv
      id: movie_id
  edges:
    - src_node_type: user
      relation: rates
      dst_node_type: movie
      uri: ../../data/movietweetings/ratings.csv.gz
      src: user_id
      dst: movie_id
      time: timestamp
  split:
    time: {val: 2013-08-04, test: 2013-08-18}
task_metadata:
  node_anchor_based_link_prediction_task_metadata:
    supervision_edge_types:
      - {src_node_type: user, relation: rates, dst_node_type: movie}
inferencer_config: {top_k: 20}
