"""Gives a target the business rules that its config names."""

from dataclasses import replace

from gigl_like.targets import Target


def with_list_rules(target: Target) -> Target:
    inferencer = target.config.pb.inferencer_config
    if not (inferencer.HasField("candidates") or inferencer.HasField("excluded_pairs")):
        return target
    # It imports DuckDB, which a cached run can do without.
    from gigl_like.data.ingest.list_rules import read_list_rules

    return replace(target, rules=read_list_rules(target.config, target.graph))
