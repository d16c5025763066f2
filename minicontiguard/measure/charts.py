"""Percentages as SVG that needs no script, style sheet or font of its own."""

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
