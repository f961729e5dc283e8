"""Small jobs with times."""

from gigl_like.config.load import checked_config
from gigl_like.pipeline.setup.prepare import prepare


def prepared(job):
    """The config, with all that preparing writes into it, and the graph."""
    config = checked_config(job.save())
    return prepare(config, "cpu")


def with_label_table(job, labels, edges):
    """Cards with no features of their own, labelled at times, and their timed edges."""
    job.write("labels.csv", labels)
    job.write("edges.csv", edges)
    job.edges["time"] = "t"
    job.dataset.pop("nodes")
    job.dataset.update(label_tables={"node": {"uri": "labels.csv", "time": "t"}}, split={"hash": {"val": 0, "test": 0}})


def neighbours(batch):
    """The (source id, destination id) of each edge in the sample."""
    drawn = batch._closed_sample()
    ids, (edges,) = (
        batch._data.graph.nodes["node"].ids.take(drawn.nodes["node"].numpy()).to_numpy(),
        drawn.edges.values(),
    )
    return sorted(map("".join, ids[edges.edge_index().t().numpy()]))
