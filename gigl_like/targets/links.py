"""Links to predict. An example is a pair of nodes, which is hidden from the graph and ranked among negatives."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gigl_like.config.graph_types import EdgeType, RootType, link_task
from gigl_like.config.times import split_instants
from gigl_like.data.store.arrays import SPLITS, TEST, chunks, is_among
from gigl_like.inference.embeddings import Embeddings
from gigl_like.inference.retrieval import Catalogue
from gigl_like.inference.scores import own_blocks
from gigl_like.inference.writer import PartWriter, end_columns
from gigl_like.sampling.loaders.link_loader import LinkLoader
from gigl_like.sampling.loaders.periods import Period, held_out_periods, training_periods
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets import link_settings, repeats
from gigl_like.targets.example_hashes import pair_hashes
from gigl_like.targets.link_evaluation import evaluate_links
from gigl_like.targets.model import LinkPredictions, Model, Predictions
from gigl_like.targets.pair_ends import distinct_ends, ends_by_role
from gigl_like.targets.record import Evaluation, Record
from gigl_like.targets.target import Embed, Ends, Listed, Target

_TRIAL_PAIRS = 3


class LinkTarget(Target):
    name = "link"

    @property
    def root_types(self) -> set[RootType]:
        return {end for link_type in self.graph.links for end in (link_type.src, link_type.dst)}

    @property
    def as_of(self) -> int | None:
        return self.graph.now

    def choose_task(self) -> None:
        repeats.choose_repeats(self.config, self.graph)
        self.config.pb.trainer_config.cls_path = self.config.pb.trainer_config.cls_path or "link_prediction"

    def choose_settings(self) -> tuple[float, float]:
        return link_settings.choose(self.config, self.graph)

    def select_examples(self) -> None:
        repeats.settle_repeats(self.config, self.graph)

    def training_hashes(self) -> Iterator[np.ndarray]:
        for link_type, links in self.graph.links.items():
            for part in chunks(len(links.splits["train"]), 1 << 20):
                yield pair_hashes(self.graph, link_type, links.splits["train"][np.r_[part]], links.is_symmetric)

    def drop_examples(self, split: str, hashes: np.ndarray) -> None:
        for link_type, links in self.graph.links.items():
            pairs = links.splits[split]
            links.splits[split] = pairs[
                ~is_among(pair_hashes(self.graph, link_type, pairs, links.is_symmetric), hashes)
            ]

    def check_memory(self, memory: int) -> None:
        link_settings.check_memory(self.config, self.graph, memory)

    def check_model(self, model: Model, source: BatchSource) -> None:
        """Scores a few pairs, in both of the shapes that a ranking asks for."""
        trials = [
            (name, links.splits["train"][np.zeros(_TRIAL_PAIRS, int)]) for name, links in self.graph.links.items()
        ]
        predicted = model.predict_links(source, dict(distinct_ends(trials).items()))
        for link_type, pairs in trials:
            scorer = predicted.scorer(link_type, np.isin(np.arange(len(self.graph.nodes[link_type.dst])), pairs.dst))
            scorer.rows(pairs.src)
            scorer.pairs(pairs)

    def training_loader(self, source: BatchSource) -> LinkLoader:
        periods = training_periods(self.graph, link_task(self.config.pb).num_snapshots)
        return LinkLoader(source, "train", periods, self.config.pb)

    def split_loader(self, source: BatchSource, split: str, embed: Embed) -> LinkLoader:
        return LinkLoader(source, split, self._periods(split), self.config.pb)

    def _periods(self, split: str) -> list[Period]:
        starts = dict(zip(SPLITS[1:], split_instants(self.config) or ()))
        return held_out_periods(self.graph, split, starts.get(split))

    @property
    def baselines(self) -> list[str]:
        names, clock = ["popularity"], self.graph.schema.clock
        if clock and all(period.pairs.time is not None for period in self._periods("test")):
            names.append("recent_popularity")
        if not self.graph.peers:  # It multiplies by the whole adjacency.
            names.append("common_neighbors")
        return names

    def evaluate(
        self,
        model: Model,
        source: BatchSource,
        split: str,
        is_final: bool = True,
        predicted: Iterable[Predictions] | None = None,
    ) -> Evaluation:
        if split == "train":
            raise self.config.error("", "training links are in the graph, so they cannot be ranked. Score val or test.")
        if not (split and (periods := self._periods(split))):
            return Evaluation({})
        catalogue_of = partial(self.catalogue, split=SPLITS.index(split))
        return evaluate_links(self.config, model, source, periods, catalogue_of, self._cutoffs(), is_final)

    def _cutoffs(self) -> list[int]:
        config = self.config.pb
        monitored = map(int, re.findall(r"^(?:hits|recall|ndcg)@([1-9][0-9]{0,8})$", config.trainer_config.monitor))
        return sorted({*link_task(config).metric_cutoffs, *monitored, config.inferencer_config.top_k} - {0})

    def title(self) -> tuple[str, list[str]]:
        return "Link prediction", list(map(str, self.graph.links))

    def ends(self, record: Record) -> dict[str, Ends]:
        assert record.ranked
        return ends_by_role([(link_type, pairs) for link_type, pairs, _ in record.ranked.links])

    def write_labelled(self, model: Model, source: BatchSource, split: str, folder: Path) -> Evaluation:
        evaluation = self.evaluate(model, source, split)
        if source.ranks.is_first:
            with PartWriter(folder / "links", 0, {}) as writer:
                for period, scores, ranks in evaluation.links:
                    ends = end_columns(self.graph, period.link_type, period.pairs.src, period.pairs.dst)
                    writer.write(ends | {"score": scores.astype(np.float32), "rank": ranks})
        return evaluation

    def write_results(self, model: Model, source: BatchSource, folder: Path, listed: Listed) -> str:
        if not (k := self.config.pb.inferencer_config.top_k):
            return super().write_results(model, source, folder, listed)
        if listed:
            written = super().write_results(model, source, folder, listed)
            predicted = model.predict_links(source, self.catalogue_nodes(listed))
        else:  # Every node is embedded anyway, so the lists need no second pass.
            embeddings = Embeddings(self.config, source)

            def keep(part: Predictions) -> None:
                if part.root_type in self.root_types:
                    embeddings.add(str(part.root_type), part.rows, part.embeddings)

            written = self._write_entities(model, source, folder, listed, "nodes", keep)
            everything = {name: np.arange(len(self.graph.nodes[str(name)])) for name in self.root_types}
            predicted = model.predict_links(source, everything, embeddings.all_reduce())
        with PartWriter(folder / "top_k", source.ranks.rank, {}) as writer:
            for link_type in self.graph.links:
                every_source = np.arange(0 if listed else len(self.graph.nodes[link_type.src]))
                self._write_top_k(predicted, source, link_type, listed.get(link_type.src, every_source), writer)
        return f"{written}, with each source's top {k},"

    def _write_top_k(
        self, predicted: LinkPredictions, source: BatchSource, link_type: EdgeType, nodes: np.ndarray, out: PartWriter
    ) -> None:
        if not (len(nodes) and (count := len(self.graph.nodes[link_type.dst]))):  # A type may have no nodes today.
            return
        scorer, k = predicted.scorer(link_type, self.present(link_type)), self.config.pb.inferencer_config.top_k
        for block in own_blocks(len(nodes), count, source.ranks):
            sources = nodes[block]
            rows, places, destinations, scores = self.catalogue(link_type).top_k(scorer.rows(sources), sources, k)
            ends = end_columns(self.graph, link_type, sources[rows], destinations)
            out.write(ends | {"rank": (places + 1).astype(np.int32), "score": scores})

    def catalogue(self, link_type: EdgeType, split: int = TEST) -> Catalogue:
        allows_repeats = link_task(self.config.pb).repeats == "allow"
        return Catalogue(link_type, self.graph.links[link_type].known, split, allows_repeats)

    def catalogue_nodes(self, sources: Listed) -> Roots:
        """Every destination, and these sources."""
        nodes: dict[RootType, np.ndarray] = {
            link_type.src: sources[link_type.src] for link_type in self.graph.links if link_type.src in sources
        }
        return nodes | {dst: np.arange(len(self.graph.nodes[dst]), dtype=np.int32) for _, _, dst in self.graph.links}

    def present(self, link_type: EdgeType) -> np.ndarray:
        """A mask of the destinations that exist by now. A catalogue may list what is yet to come."""
        created = self.graph.links[link_type].created
        return created <= (created.max() if self.graph.now is None else self.graph.now)
