# Cora with Planetoid's split, as PyG downloads it. The data set gives the tables, the split and the task.
dataset_config:
  pyg: {name: torch_geometric.datasets.Planetoid, args: {name: Cora}}
shared_config: {output_dir: ../gigl-like-output/cora_pyg}
