"""The task spec's torch model, as an estimator."""
