# Whether an active household buys nothing in the next two weeks.
dataset_config:
  database: {uri: ../../data/complete_journey}
task_metadata:
  predictive_query:
    query: >
      PREDICT COUNT(transactions.*, 0, 14, days) = 0
      FOR EACH households.household_id
      WHERE COUNT(transactions.*, -60, 0, days) > 0
