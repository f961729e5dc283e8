"""What was logged during training."""

from gigl_like.report.charts import Axis, Series, chart
from gigl_like.report.markup import Html, card, grid, number, short
from gigl_like.report.subject import Omitted, Subject

_MOST_OWN = 4


def section(subject: Subject) -> Html:
    settings, curves = subject.run.config.pb.trainer_config, subject.run.trackers.curves()
    is_by_step = settings.val_every_num_steps and "train/loss" in curves  # A spec's own loop goes by epochs.
    unit, cards = "step" if is_by_step else "epoch", []

    def draw(title: str, names: list[str], x: str, y: str) -> None:
        series = []
        for colour, name in enumerate(logged for logged in names if logged in curves):
            steps, values = zip(*sorted(curves[name].items()))
            series.append(Series(name.replace("/", " "), steps, values, colour, "marked"))
            if name == f"val/{settings.monitor}" and settings.monitor_mode:
                sign = 1 if settings.monitor_mode == "max" else -1
                _, step, value = max((sign * value, step, value) for step, value in curves[name].items())
                series.append(Series(f"best: {number(value)} at {x} {step:,}", [step], [value], style="ring"))
        if series:
            cards.append(card(title, chart(Axis(x.title(), scale="whole"), Axis(y), series)))

    draw("Loss", ["train/loss", "val/loss"], unit, "Loss")
    if len(curves.get("train/loss", ())) < 3:
        draw("Loss within epochs", ["train/running_loss"], "step", "Loss")
    scored = [name for name in curves if name.startswith("val/") and name != "val/loss"]
    for name in sorted(scored, key=lambda name: name != f"val/{settings.monitor}")[:1]:
        draw(f"Validation {short(name[4:])}", [name], unit, name[4:])
    built_in = ("train/loss", "train/running_loss", "train/lr")
    own = [name for name in curves if name not in built_in and not name.startswith(("val/", "test/"))]
    for name in own[:_MOST_OWN]:
        draw(short(name), [name], "step", name)
    if not cards:
        raise Omitted("the spec's own loop logged nothing")
    return grid(*cards)
