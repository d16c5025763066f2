"""Charts of scores, with a share from 0 to 1 on each axis: precision against recall, and histograms."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicontiguard.measure.charts import COLOURS, GRID, INK, MARGIN, WIDTH, Chart, label

LEFT, RIGHT, TOP = 55, WIDTH - MARGIN - 20, 24
DASHED = f'stroke="{INK}" stroke-dasharray="4 4"'

Point = tuple[float, float]


class Curve(NamedTuple):
    name: str
    points: list[Point]  # recall and precision, by rising recall
    in_use: Point | None  # where the threshold puts it, unless nothing is flagged


class Axes(NamedTuple):
    bottom: float
    highest: float = 1.0  # the share at the top

    def x(self, share: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * share, 1)

    def y(self, share: float) -> float:
        return round(self.bottom - (self.bottom - TOP) * share / self.highest, 1)

    def chart(self, across: str, up: str, parts: Sequence[str]) -> Chart:
        """The parts, over a grid with its ticks and the names of the axes."""
        grid = [label(10, TOP - 18, up), label(self.x(0.5), self.bottom + 32, across, "middle")]
        for tick in (n / 10 for n in range(11)):
            grid.append(f'<path d="M{self.x(tick)} {TOP}V{self.bottom}" stroke="{GRID}"/>')
            grid.append(label(self.x(tick), self.bottom + 14, f"{tick:.1f}", "middle"))
        for tick in (self.highest * n / 5 for n in range(6)):
            grid.append(f'<path d="M{LEFT} {self.y(tick)}H{RIGHT}" stroke="{GRID}"/>')
            grid.append(label(LEFT - 8, self.y(tick), f"{tick:.2f}", "end"))
        return Chart(self.bottom + 48, [*grid, *parts])


def legend(row: int, name: str, stroke: str) -> str:
    y = TOP + 20 * row
    return f'<path d="M{RIGHT + 16} {y}h20" {stroke}/>{label(RIGHT + 44, y, name)}'


def precision_recall(curves: Sequence[Curve], base_rate: float) -> Chart:
    axes, parts = Axes(bottom=330), []
    for n, curve in enumerate(curves):
        stroke = f'fill="none" stroke="{COLOURS[n]}" stroke-width="2"'
        steps = "".join(f"V{axes.y(precision)}H{axes.x(recall)}" for recall, precision in curve.points)
        _, first_precision = curve.points[0]
        parts += [f'<path d="M{LEFT} {axes.y(first_precision)}{steps}" {stroke}/>', legend(n, curve.name, stroke)]
        if curve.in_use:
            recall, precision = curve.in_use
            parts.append(f'<circle cx="{axes.x(recall)}" cy="{axes.y(precision)}" r="5" fill="{COLOURS[n]}"/>')
    parts.append(f'<path d="M{LEFT} {axes.y(base_rate)}H{RIGHT}" {DASHED}/>')
    parts.append(legend(len(curves), "flagging at random", DASHED))
    return axes.chart("recall (a dot marks the threshold)", "precision", parts)


def histogram(series: Mapping[str, Sequence[float]], threshold: float) -> Chart:
    """Each series is its share in each of some equal bins. Within a bin, the series' bars stand side by side."""
    tallest = max(max(shares) for shares in series.values())
    axes, parts = Axes(bottom=220, highest=math.ceil(tallest * 10) / 10), []
    for n, (name, shares) in enumerate(series.items()):
        thickness = (RIGHT - LEFT) / len(shares) / len(series) - 2
        stroke = f'stroke="{COLOURS[n]}" stroke-width="{thickness:.1f}"'
        for position, share in enumerate(shares):
            middle = (position + (n + 0.5) / len(series)) / len(shares)
            parts.append(f'<path d="M{axes.x(middle)} {axes.bottom}V{axes.y(share)}" {stroke}/>')
        parts.append(legend(n, name, f'stroke="{COLOURS[n]}" stroke-width="10"'))
    parts.append(f'<path d="M{axes.x(threshold)} {TOP}V{axes.bottom}" {DASHED}/>')
    parts.append(legend(len(series), f"threshold {threshold:g}", DASHED))
    return axes.chart("score", "share of each kind's texts", parts)
