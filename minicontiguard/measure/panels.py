"""Small charts of accuracy by moment, on one scale, which a page sets side by side or one below another."""

import math
from collections.abc import Sequence
from html import escape

from minicontiguard.measure.charts import COLOURS, GRID, label
from minicontiguard.system.terminal import printable

WIDTH, HEIGHT = 300, 170
LEFT, RIGHT, TOP, BOTTOM = 30, 290, 10, 148
MOST_TICKS = 12
RUN = f'stroke="{COLOURS[0]}" stroke-width="2.5"'
CONTROL = f'stroke="{COLOURS[5]}" stroke-width="2" stroke-dasharray="5 3"'
BAND = "#fdf0c2"

Line = Sequence[float | None]  # the accuracy after 0, 1, 2… moments, where it was measured


def floor_of(lines: Sequence[Line]) -> int:
    """The percentage at the foot of the scale: a multiple of 20, below chance and below every point."""
    lowest = min(100 * accuracy for line in lines for accuracy in line if accuracy is not None)
    return min(40, 20 * math.floor(lowest / 20))


def panel(title: str, run: Line, control: Line, floor: int, learnt_at: int | None = None) -> str:
    """A band marks the moment `learnt_at`, from the point before it to the point after."""
    moments = len(run) - 1

    def x(moment: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * moment / moments, 1)

    def y(percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (percent - floor) / (100 - floor), 1)

    parts = []
    if learnt_at:
        parts.append(f'<path d="M{x(learnt_at - 1)} {TOP}H{x(learnt_at)}V{BOTTOM}H{x(learnt_at - 1)}z" fill="{BAND}"/>')
    for tick in range(floor, 101, 20):
        parts += [f'<path d="M{LEFT} {y(tick)}H{RIGHT}" stroke="{GRID}"/>', label(LEFT - 6, y(tick), str(tick), "end")]
    for moment in range(0, moments + 1, math.ceil(moments / MOST_TICKS)):
        parts.append(label(x(moment), BOTTOM + 12, str(moment), "middle"))
    for line, stroke in ((control, CONTROL), (run, RUN)):
        points = [(x(moment), y(100 * accuracy)) for moment, accuracy in enumerate(line) if accuracy is not None]
        if points:
            parts.append(f'<polyline points="{" ".join(f"{px},{py}" for px, py in points)}" fill="none" {stroke}/>')
            parts += [f'<circle cx="{px}" cy="{py}" r="1" {stroke}/>' for px, py in points]
    title = escape(printable(title))
    return (
        f'<figure><figcaption>{title}</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="Accuracy by moment: {title}" font-size="11">{"".join(parts)}</svg></figure>'
    )


def key(name: str, stroke: str) -> str:
    """One entry of the legend."""
    return f'<span><svg viewBox="0 0 30 10" aria-hidden="true"><path d="M0 5H30" {stroke}/></svg>{escape(name)}</span>'
