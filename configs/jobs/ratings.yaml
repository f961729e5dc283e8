# Predicts the rating, from 0 to 10, that a user gives a movie.
dataset_config:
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
  link_based_task_metadata:
    labels: [rating]
trainer_config: {cls_path: edge_regression}
