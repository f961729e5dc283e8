# Predicts how soluble a molecule is in water.
dataset_config:
  graphs:
    uri: ../../data/moleculenet/delaney-processed.csv
    id: Compound ID
    smiles: smiles
  split:
    scaffold: {val: 0.1, test: 0.1}
task_metadata:
  graph_based_task_metadata:
    labels: [measured log solubility in mols per litre]
trainer_config: {cls_path: graph_regression}
