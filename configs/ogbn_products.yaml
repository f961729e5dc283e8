# ogbn-products with its official split. It needs `pip install ogb`, which asks before it downloads over a gigabyte.
dataset_config:
  pyg: {name: ogb.nodeproppred.PygNodePropPredDataset, args: {name: ogbn-products}}
  sampling: {num_neighbors: [15, 10, 5]}
model_config: {conv: {name: sage}, hidden_dim: 256}
shared_config: {output_dir: ../gigl-like-output/ogbn_products}
