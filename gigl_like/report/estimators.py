"""The estimators of the blend, and the inputs that they found most useful."""

from gigl_like.report.markup import Html, bars, card, note, short, table
from gigl_like.report.subject import Subject


def blend_cards(subject: Subject) -> list[Html]:
    """There are none for a network alone."""
    estimators = subject.metrics["estimators"]
    if list(estimators) == ["network"]:
        return []
    name = next(iter(subject.scored("val") or subject.scored("test")), "")
    rows = [
        [short(key, 60), own["weight"], own["val"].get(name), own["test"].get(name), own["seconds"]]
        for key, own in estimators.items()
    ]
    rows.append(["The blend", None, subject.metrics["val"].get(name), subject.metrics["test"].get(name), None])
    header = ["Estimator", "Weight", f"Val {short(name)}", f"Test {short(name)}", "Seconds"]
    choice = (
        "were chosen on validation alone" if subject.metrics["val"]["count"] else "are equal, for lack of validation"
    )
    method = note(f"The prediction is their weighted mean. The weights {choice}.")
    if subject.graph.links:
        method = note(
            "A score is a weighted sum of theirs. The ranker reads the others but the network, whatever their weights."
        )
    cards = [card("The blend", table(header, rows, "scores"), method, is_wide=True)]
    for owner, shares in subject.useful_inputs.items():
        ranked = table(
            [], zip([short(key, 80) for key in shares], bars(list(shares.values()), ["c0"] * len(shares))), "bars"
        )
        gain = (
            "how far the scores of training links were moved"
            if subject.graph.links
            else "what was gained on the training rows"
        )
        meaning = note(f"Each input's share of {gain}.")
        cards.append(card(f"The most useful inputs of {short(owner, 60)}", ranked, meaning, is_wide=True))
    return cards
