# Whether a driver qualifies in the top three in the next 30 days.
dataset_config:
  database: {uri: ../../data/rel_f1}
  split:
    time: {val: 2005-01-01, test: 2010-01-01}
task_metadata:
  predictive_query:
    query: >
      PREDICT MIN(qualifying.position, 0, 30, days) <= 3
      FOR EACH drivers.driverId
    max_eval_times: 40
