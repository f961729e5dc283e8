# Predicts, from earlier results and standings, whether a Formula 1 driver will drop out of a race within 30 days.
dataset_config:
  nodes:
    driver:
      uri: ../../data/rel_f1/drivers.parquet
      id: driverId
      categorical: [nationality]
  edges:
    - src_node_type: driver
      relation: races_for
      dst_node_type: constructor
      uri: ../../data/rel_f1/results.parquet
      src: driverId
      dst: constructorId
      time: date
      features: [grid, position, positionOrder, points, laps]
      categorical: [statusId]
    - src_node_type: driver
      relation: stands_after
      dst_node_type: race
      uri: ../../data/rel_f1/standings.parquet
      src: driverId
      dst: raceId
      time: date
      features: [points, position, wins]
  label_tables:
    driver:
      uri: ../../data/rel_f1_labels/driver-dnf.parquet
      id: driverId
      time: date
  split:
    time: {val: 2005-01-01, test: 2010-01-01}
task_metadata:
  node_based_task_metadata:
    labels: [did_not_finish]
trainer_config: {monitor: roc_auc}
