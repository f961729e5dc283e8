"""Settles whether a ranking holds a source's earlier destinations, and so which held-out links can be scored."""

from gigl_like.config.config import Config
from gigl_like.config.graph_types import link_task, task_path
from gigl_like.data.store.arrays import is_among
from gigl_like.data.store.graph import Graph
from gigl_like.runtime import terminal

_COMMON = 0.1  # Of the training links.


def choose_repeats(config: Config, graph: Graph) -> None:
    """Only times tell a repeat from a row that was written twice, so `auto` excludes them where there are none."""
    task, statistics = link_task(config.pb), graph.statistics()["links"]
    if task.repeats != "auto":
        return
    if task.evaluate_as_of == "link":  # Every event is scored.
        task.repeats = "allow"
        return
    repeats = sum(links["train"]["repeats"] for links in statistics)
    total = sum(links["train"]["count"] for links in statistics)
    task.repeats = "allow" if repeats >= _COMMON * total else "exclude"
    if repeats:
        terminal.say(f"Repeats: {task.repeats}, since {repeats:,} of {total:,} training links repeat an earlier pair")


def settle_repeats(config: Config, graph: Graph) -> None:
    """Unless they are allowed, takes the repeats out of the held-out splits and their negatives, in this process."""
    if link_task(config.pb).repeats == "allow":
        return
    for link_type, links in graph.links.items():
        for split, repeats in links.repeats.items():
            is_repeat = is_among(links.splits[split].keys, repeats)
            if link_task(config.pb).evaluate_as_of == "link":
                is_repeat |= links.is_repeat(split)
            if is_repeat.any():
                links.splits[split] = links.splits[split][~is_repeat]
                terminal.say(
                    f"{is_repeat.sum():,} of {len(is_repeat):,} {split} links of {link_type} repeat an earlier pair. "
                    "With repeats: exclude, no list holds them, so the metrics leave them out."
                )
            if negatives := links.eval_negatives.get(split):
                links.eval_negatives[split] = negatives[~is_among(negatives.keys, repeats)]
                if len(links.splits[split]) and not len(links.eval_negatives[split]):
                    raise config.error(
                        f"{task_path(config.pb)}.eval_negatives",
                        f"every {split} negative is an earlier link of {link_type}, which repeats: exclude never "
                        "ranks. Set repeats: allow, or list other pairs.",
                    )
