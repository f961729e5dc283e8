# Whether a driver fails to finish a race in the next 30 days.
dataset_config:
  database: {uri: ../../data/rel_f1}
  split:
    time: {val: 2005-01-01, test: 2010-01-01}
task_metadata:
  predictive_query:
    query: >
      PREDICT COUNT(results.* WHERE results.statusId != 1, 0, 30, days) > 0
      FOR EACH drivers.driverId
      ASSUMING COUNT(results.*, 0, 30, days) > 0
    max_eval_times: 40
