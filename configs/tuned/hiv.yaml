# The defaults stand. Validation did not gain from a narrower model with a Morgan fingerprint.
dataset_config:
  graphs: {uri: ../../data/moleculenet/HIV.csv.gz, smiles: smiles}
  split:
    scaffold: {val: 0.1, test: 0.1}
task_metadata:
  graph_based_task_metadata:
    labels: [HIV_active]
trainer_config: {monitor: roc_auc}
