# Generated molecules, labelled by whether they have a halogen. Run `gigl-like demo` first, and install the chem extra.
dataset_config:
  graphs: {uri: ../gigl-like-demo/molecules/molecules.csv, smiles: smiles}
  split:
    scaffold: {val: 0.15, test: 0.15}
task_metadata:
  graph_based_task_metadata: {labels: [has_halogen]}
trainer_config: {num_epochs: 10}
