"""The places of a small chart's dots and labels. The index draws it, without matplotlib."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from assay import text
from assay.comparing.replicates import is_number

RIGHT, HEIGHT, MARGIN = 276, 130, 12  # in a picture that is 300 wide
MOST_CATEGORIES = 12
LINE = 22  # the height of a category
LOGARITHMIC_FROM = 100  # times the smallest value


class Dot(NamedTuple):
    x: int
    y: int
    run: int  # its place among the values that were given


class Chart(NamedTuple):
    setting: str
    remark: str
    left: int
    height: int
    dots: list[Dot]
    across: dict[int, str]
    down: dict[int, str]


def chart(
    setting: str, values: Sequence[Any], shown: Sequence[str], scores: Sequence[float]
) -> Chart:
    """Score against one setting, for runs that come best first."""
    amounts = {run: one for run, one in enumerate(values) if is_number(one) and abs(one) < 1e300}
    if len(amounts) < len(values) and len(set(amounts.values())) < 3:
        return _by_category(setting, shown, scores)
    remarks = []
    if len(amounts) < len(values):
        remarks.append("where it is a number")
    if is_wide := 0 < min(amounts.values()) * LOGARITHMIC_FROM <= max(amounts.values()):
        remarks.append("log scale")
    left = 56
    xs, across = _axis(list(amounts.values()), left + MARGIN, RIGHT, logarithmic=is_wide)
    ys, down = _axis([scores[run] for run in amounts], HEIGHT - MARGIN, MARGIN)
    return Chart(setting, ", ".join(remarks), left, HEIGHT, _dots(xs, ys, amounts), across, down)


def _by_category(setting: str, shown: Sequence[str], scores: Sequence[float]) -> Chart:
    """Categories run downwards, where their names have room, and the scores across."""
    names = list(dict.fromkeys(shown))
    lines = {name: MARGIN + LINE * number for number, name in enumerate(names[:MOST_CATEGORIES])}
    runs = [run for run, name in enumerate(shown) if name in lines]
    down = {y: "not set" if name == "–" else text.shorten(name, 22) for name, y in lines.items()}
    left = 14 + 6 * max(map(len, down.values()))
    xs, across = _axis([scores[run] for run in runs], left + MARGIN, RIGHT)
    dots = _dots(xs, [lines[shown[run]] for run in runs], runs)
    remark = f"the best {len(lines)}" if len(lines) < len(names) else ""
    return Chart(setting, remark, left, LINE * len(lines) + MARGIN, dots, across, down)


def _dots(xs: list[int], ys: list[int], runs: Iterable[int]) -> list[Dot]:
    """One for each spot that the eye can tell from the next; the best is drawn last, on top."""
    dots = reversed(list(map(Dot, xs, ys, runs)))
    return sorted({(dot.x // 3, dot.y // 3): dot for dot in dots}.values(), key=lambda d: -d.run)


def _axis(
    values: Sequence[float], start: int, end: int, *, logarithmic: bool = False
) -> tuple[list[int], dict[int, str]]:
    """Each value's place, and labels for both ends and for those between that have room."""
    scaled = [math.log(value) for value in values] if logarithmic else values
    low, high = min(scaled), max(scaled)
    shares = [(value - low) / (high - low) if high > low else 0.5 for value in scaled]
    places = [round(start + share * (end - start)) for share in shares]
    if high == low:
        return places, {places[0]: text.cell(values[0], 4)}
    by_place = dict(zip(places, values, strict=True)) | {start: min(values), end: max(values)}
    labels: dict[int, str] = {}
    for place in (start, end, *sorted(by_place)):
        label = text.cell(by_place[place], 4)
        room = (max(46, 10 + 3.5 * len(label + other)) for other in labels.values())
        if all(abs(place - at) >= least for at, least in zip(labels, room, strict=True)):
            labels[place] = label
    return places, labels
