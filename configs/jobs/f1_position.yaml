# A driver's mean place in the next 60 days.
dataset_config:
  database: {uri: ../../data/rel_f1}
  split:
    time: {val: 2005-01-01, test: 2010-01-01}
task_metadata:
  predictive_query:
    query: >
      PREDICT AVG(results.positionOrder, 0, 60, days)
      FOR EACH drivers.driverId
    max_eval_times: 40
