# A job for each built-in spec, and three more. Between them they have every kind of column, and every built-in conv that has weights.
node_classification:
  dataset_config:
    nodes:
      user: {uri: ../tables/users.csv, features: [age, taste], categorical: [town, street, tags]}
    edges:
      - &buys {src_node_type: user, relation: buys, dst_node_type: item, uri: ../tables/orders.csv, src: user, dst: item,
               weight: quantity, features: [price]}
    split: {hash: {val: 0.1, test: 0.1}}
  task_metadata: {node_based_task_metadata: {labels: [segment]}}
  model_config: {conv: gcn}
  trainer_config: {ema_decay: 0.5, scheduler: cosine, trainer_args: {class_weights: balanced}}
node_regression:
  dataset_config:
    nodes: &both
      user: {uri: ../tables/users.csv, features: [age]}
      item: {uri: ../tables/items.csv, features: [size]}
    edges: [&timed {<<: *buys, time: at}]
    label_tables: {user: {uri: ../tables/orders.csv, id: user, time: at}}
    split: &by_time {time: {val: 2024-03-15, test: 2024-04-01}}
  task_metadata: {node_based_task_metadata: {labels: [stars]}}
  model_config: {conv: gat}
  trainer_config: {cls_path: node_regression, scheduler: plateau, early_stop_patience: 5}
link_prediction:
  dataset_config:
    nodes: {item: {uri: ../tables/items.csv, features: [size]}}
    edges: [*timed]
    split: *by_time
  task_metadata: {node_anchor_based_link_prediction_task_metadata: {num_snapshots: 3}}
  inferencer_config: {top_k: 2}
edge_classification:
  dataset_config: {nodes: *both, edges: [*buys], split: {column: split}}
  task_metadata: {link_based_task_metadata: {labels: [returned]}}
  model_config: {conv: transformer}
edge_regression:
  dataset_config: {nodes: *both, edges: [*timed], split: *by_time}
  task_metadata: {link_based_task_metadata: {labels: [stars]}}
  model_config: {conv: gatv2}
  trainer_config: {cls_path: edge_regression, optimizer: {name: sgd, args: {momentum: 0.9, lr: 0.01}}}
graph_classification:
  dataset_config:
    graphs: {uri: ../tables/molecules.csv, smiles: smiles, morgan_bits: 32}
    split: {scaffold: {val: 0.2, test: 0.2}}
  task_metadata: {graph_based_task_metadata: {labels: [has_halogen]}}
graph_regression:
  dataset_config:
    graphs: {uri: ../tables/items.csv, id: id, features: [size]}
    nodes: {order: {uri: ../tables/orders.csv, id: order, graph_id: item, features: [price]}}
    edges: [{src_node_type: order, relation: follows, dst_node_type: order, uri: ../tables/orders.csv, src: first, dst: order}]
    split: {hash: {val: 0.3, test: 0.1}}
  task_metadata: {graph_based_task_metadata: {labels: [weight]}}
  model_config: {readout: [sum, mean, attention]}
masked_pretraining:
  dataset_config:
    nodes: {user: {uri: ../tables/users.csv, text: [note]}}
    edges: [*buys]
  task_metadata: {node_based_task_metadata: {}}
  model_config: {conv: sage, text_encoder: {name: ../tables/encoder, args: {max_length: 8}}}
  trainer_config: {cls_path: masked_pretraining}
contrastive_pretraining:
  dataset_config: {nodes: *both, edges: [*buys]}
  task_metadata: {node_based_task_metadata: {supervision_node_types: [user]}}
  model_config: {conv: hgt}
  trainer_config: {cls_path: contrastive_pretraining}
knowledge_graph_completion:
  dataset_config:
    edges: [{src_node_type: user, relation_column: returned, dst_node_type: item, uri: ../tables/orders.csv, src: user, dst: item}]
  task_metadata: {knowledge_graph_task_metadata: {}}
  inferencer_config: {top_k: 2}
several_tasks:
  dataset_config:
    nodes: *both
    edges: [*buys]
    sampling: {strategy: ppr}
  task_metadata:
    multi_task_metadata:
      tasks:
        - {name: segment, task_metadata: {node_based_task_metadata: {supervision_node_types: [user], labels: [segment]}}}
        - {name: buys, task_metadata: {node_anchor_based_link_prediction_task_metadata: {}}}
  model_config: {conv: sage}
fine_tuned_text:
  dataset_config:
    nodes: {user: {uri: ../tables/users.csv, text: [note]}}
    edges: [*buys]
  task_metadata: {node_based_task_metadata: {labels: [segment]}}
  model_config: {conv: sage, text_encoder: {name: ../tables/encoder, args: {fine_tune: true, lr: 0.001}}}
partitioned:
  dataset_config:
    nodes: {user: {uri: ../tables/users.parquet, features: [taste]}}
    edges: [*buys]
    split: {table: {uri: ../tables/users.parquet, column: split}}
    num_partitions: 2
  task_metadata: {node_based_task_metadata: {labels: [segment]}}
  model_config: {conv: sage}
  trainer_config: {batch_size: 16}
