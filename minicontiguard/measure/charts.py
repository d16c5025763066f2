"""Charts as SVG that needs no script, style sheet or font of its own."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from minicontiguard.system.terminal import printable

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b4fb0", "#8c8c00", "#7a7a7a")
INK, GRID = "#1d2430", "#e2e6ec"
WIDTH = 940
MARGIN = 220  # for the names of rows
LONGEST_NAME = 34  # characters that fit in it

Bar = tuple[float, float, float]  # a value, and the ends of its interval

LEFT, RIGHT, TOP = 55, WIDTH - MARGIN - 20, 24
DASHED = f'stroke="{INK}" stroke-dasharray="4 4"'

Point = tuple[float, float]

PANEL_WIDTH, PANEL_HEIGHT = 300, 170
MOST_TICKS = 12
RUN = f'stroke="{COLOURS[0]}" stroke-width="2.5"'
CONTROL = f'stroke="{COLOURS[5]}" stroke-width="2" stroke-dasharray="5 3"'
BAND = "#fdf0c2"

Line = Sequence[float | None]  # the accuracy after 0, 1, 2… moments, where it was measured


class Chart(NamedTuple):
    height: float
    parts: list[str]


def picture(charts: Mapping[str, Chart]) -> str:
    """The charts one below another, each under its title."""
    parts, top = [], 0.0
    for title, chart in charts.items():
        parts.append(f'<g font-weight="bold" font-size="14">{label(10, top + 20, title, longest=110)}</g>')
        parts.append(f'<g transform="translate(0 {top + 36})">{"".join(chart.parts)}</g>')
        top += chart.height + 46
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" role="img" '
        f'aria-label="{escape(printable("; ".join(charts)))}" font-family="sans-serif" font-size="12">'
        f'<rect width="{WIDTH}" height="{top}" fill="#fff"/>{"".join(parts)}</svg>'
    )


def label(x: float, y: float, text: str, anchor: str = "start", ink: str = INK, longest: int = LONGEST_NAME) -> str:
    """Text whose middle is at the height `y`."""
    text = printable(text if len(text) <= longest else text[: longest - 1] + "…")
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{ink}">{escape(text)}</text>'


# Percentages


def curves(moments: Sequence[str], lines: Sequence[tuple[str, Sequence[float]]], bold: str) -> Chart:
    """Percentages against the moment. Every line ends at the last moment."""
    left, right, top, bottom = 45, WIDTH - MARGIN - 20, 10, 330
    values = [value for _, line in lines for value in line]
    step = next(step for step in (1, 2, 5, 10) if max(values) - min(values) <= 10 * step)
    low, high = step * (math.ceil(min(values) / step) - 1), min(100, step * (math.floor(max(values) / step) + 1))

    def x(moment: int) -> float:
        return round(left + (right - left) * (moment + 0.5) / len(moments), 1)

    def y(value: float) -> float:
        return round(bottom - (bottom - top) * (value - low) / (high - low), 1)

    parts = [label(x(moment), bottom + 16, name, "middle") for moment, name in enumerate(moments)]
    for tick in range(low, high + 1, step):
        parts += [f'<path d="M{left} {y(tick)}H{right}" stroke="{GRID}"/>', label(left - 6, y(tick), str(tick), "end")]
    for n, (name, line) in enumerate(lines):
        colour, width = (INK, 3) if name == bold else (COLOURS[n % len(COLOURS)], 1.5)
        dashes = "5 3" if n >= len(COLOURS) and name != bold else "none"
        stroke = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
        points = [(x(moment), y(value)) for moment, value in enumerate(line, len(moments) - len(line))]
        parts.append(f'<polyline points="{" ".join(f"{px},{py}" for px, py in points)}" {stroke}/>')
        parts += [f'<circle cx="{px}" cy="{py}" r="2.5" fill="{colour}"/>' for px, py in points]
        parts += [f'<path d="M{right + 12} {top + 20 * n}h21" {stroke}/>', label(right + 40, top + 20 * n, name)]
    return Chart(max(bottom + 26, top + 20 * len(lines)), parts)


def bars(series: Sequence[str], rows: Mapping[str, Sequence[Bar]]) -> Chart:
    """For each row, a bar of each series, with its interval as a whisker."""
    scale, top, thickness = (WIDTH - MARGIN - 60) / 100, 24, 16
    pitch = thickness * len(series) + 8
    bottom = top + pitch * len(rows)
    parts = []
    for tick in range(0, 101, 10):
        x = MARGIN + scale * tick
        parts += [
            f'<path d="M{x:.1f} {top - 4}V{bottom}" stroke="{GRID}"/>',
            label(x, bottom + 10, str(tick), "middle"),
        ]
    for n, name in enumerate(series):
        x = MARGIN + 220 * n
        parts += [f'<circle cx="{x + 5}" cy="6" r="5" fill="{COLOURS[n]}" opacity="0.6"/>', label(x + 16, 6, name)]
    for row, (name, own) in enumerate(rows.items()):
        parts.append(label(MARGIN - 8, top + pitch * (row + 0.5) - 4, name, "end"))
        for n, (value, low, high) in enumerate(own):
            y, start, end = top + pitch * row + thickness * (n + 0.5), MARGIN + scale * low, MARGIN + scale * high
            fill = f'stroke="{COLOURS[n]}" stroke-width="{thickness - 2}" opacity="0.6"'
            parts.append(f'<path d="M{MARGIN} {y}h{scale * value:.1f}" {fill}/>')
            parts.append(f'<path d="M{start:.1f} {y - 4}v8m0 -4H{end:.1f}m0 -4v8" fill="none" stroke="{INK}"/>')
            parts.append(label(end + 6, y, f"{value:.1f}"))
    return Chart(bottom + 20, parts)


def shade(value: float) -> tuple[str, str]:
    """The colours of a cell and of its text: white at 50%, which is chance, and deep blue at 100%."""
    depth = max(0, value - 50) / 50
    return f"hsl(212, 70%, {98 - 70 * depth**2:.0f}%)", "#fff" if depth > 0.8 else "#000"


def heat_map(columns: Sequence[str], rows: Mapping[str, Sequence[float | None]]) -> Chart:
    width, height = min(110, (WIDTH - MARGIN - 10) / len(columns)), 24
    parts = [
        label(MARGIN + width * (n + 0.5), 10, name, "middle", longest=max(2, int(width / 6.5)))
        for n, name in enumerate(columns)
    ]
    for row, (name, values) in enumerate(rows.items(), 1):
        parts.append(label(MARGIN - 8, height * (row + 0.5), name, "end"))
        for n, value in enumerate(values):
            if value is not None:
                x, y, (fill, ink) = MARGIN + width * n, height * row, shade(value)
                parts.append(f'<rect x="{x:.1f}" y="{y}" width="{width - 1:.1f}" height="{height - 1}" fill="{fill}"/>')
                parts.append(label(x + width / 2, y + height / 2, f"{value:.1f}", "middle", ink))
    return Chart(height * (len(rows) + 1), parts)


# Scores, with a share from 0 to 1 on each axis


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


# Small panels of accuracy by moment, on one scale


def floor_of(lines: Sequence[Line]) -> int:
    """The percentage at the foot of the scale: a multiple of 20, below chance and below every point."""
    lowest = min(100 * accuracy for line in lines for accuracy in line if accuracy is not None)
    return min(40, 20 * math.floor(lowest / 20))


def panel(title: str, run: Line, control: Line, floor: int, learnt_at: int | None = None) -> str:
    """A band marks the moment `learnt_at`, from the point before it to the point after."""
    left, right, top, bottom = 30, PANEL_WIDTH - 10, 10, PANEL_HEIGHT - 22
    moments = len(run) - 1

    def x(moment: int) -> float:
        return round(left + (right - left) * moment / moments, 1)

    def y(percent: float) -> float:
        return round(bottom - (bottom - top) * (percent - floor) / (100 - floor), 1)

    parts = []
    if learnt_at:
        parts.append(f'<path d="M{x(learnt_at - 1)} {top}H{x(learnt_at)}V{bottom}H{x(learnt_at - 1)}z" fill="{BAND}"/>')
    for tick in range(floor, 101, 20):
        parts += [f'<path d="M{left} {y(tick)}H{right}" stroke="{GRID}"/>', label(left - 6, y(tick), str(tick), "end")]
    for moment in range(0, moments + 1, math.ceil(moments / MOST_TICKS)):
        parts.append(label(x(moment), bottom + 12, str(moment), "middle"))
    for line, stroke in ((control, CONTROL), (run, RUN)):
        points = [(x(moment), y(100 * accuracy)) for moment, accuracy in enumerate(line) if accuracy is not None]
        if points:
            parts.append(f'<polyline points="{" ".join(f"{px},{py}" for px, py in points)}" fill="none" {stroke}/>')
            parts += [f'<circle cx="{px}" cy="{py}" r="1" {stroke}/>' for px, py in points]
    title = escape(printable(title))
    return (
        f'<figure><figcaption>{title}</figcaption><svg viewBox="0 0 {PANEL_WIDTH} {PANEL_HEIGHT}" role="img" '
        f'aria-label="Accuracy by moment: {title}" font-size="11">{"".join(parts)}</svg></figure>'
    )


def key(name: str, stroke: str) -> str:
    """One entry of the legend."""
    return f'<span><svg viewBox="0 0 30 10" aria-hidden="true"><path d="M0 5H30" {stroke}/></svg>{escape(name)}</span>'
