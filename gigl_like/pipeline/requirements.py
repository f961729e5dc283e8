"""Keeps a model that misses `require` on validation from being published."""

from gigl_like.config.errors import RequirementMissed, quote, suggest
from gigl_like.report.subject import Outcome


def check_requirements(outcome: Outcome) -> None:
    """Raises RequirementMissed. A metric that is undefined misses any requirement."""
    config, misses = outcome.run.config, []
    val = outcome.metrics.get("decision", {}).get("val", {}) | outcome.metrics["val"]
    for name, required in sorted(config.pb.trainer_config.require.items()):
        if name not in val:
            problem = f"the task has no metric {quote(name)}. {suggest(name, val)}"
            raise config.error(f"trainer_config.require.{name}", f"{problem} Training resumes once it is corrected.")
        if val[name] is None:
            misses.append(f"val {name} is undefined")
        elif outcome.is_lower_better(name) and val[name] > required:
            misses.append(f"val {name} is {val[name]:.6g}, and must be at most {required:g}")
        elif not outcome.is_lower_better(name) and val[name] < required:
            misses.append(f"val {name} is {val[name]:.6g}, and must be at least {required:g}")
    if misses:
        raise RequirementMissed(
            f"the model is not published, since it misses trainer_config.require: {'; '.join(misses)}. "
            f"Any earlier model in {config.model_uri} stays."
        )
