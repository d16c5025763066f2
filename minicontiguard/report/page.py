"""A run's report as one HTML file, with no script and nothing to fetch."""

import math
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from statistics import fmean

from minicontiguard.report import text

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b4fb0", "#8c8c00", "#7a7a7a")


def heat(cell: str) -> str:
    """A cell's style: white at chance, deep blue at 100%."""
    if not cell:
        return ""
    depth = max(0, float(cell) - 50) / 50
    return f' style="background:hsl(212 70% {98 - 70 * depth**2:.0f}%);color:{"#fff" if depth > 0.8 else "#000"}"'


def table(rows: Sequence[Sequence[str]], style: Callable[[str], str] = lambda cell: "") -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in rows[0])
    body = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td{style(cell)}>{escape(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in rows[1:]
    )
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def curves(moments: Sequence[str], lines: Sequence[tuple[str, Sequence[float]]]) -> str:
    """Percentages against the moment. Every line ends at the last moment, and the last line is the bold one."""
    left, right, top, bottom = 45, 700, 15, 285
    values = [value for _, line in lines for value in line]
    low, high = 5 * math.ceil(min(values) / 5) - 5, min(100, 5 * math.floor(max(values) / 5) + 5)

    def x(moment: int) -> float:
        return round(left + (right - left) * (moment + 0.5) / len(moments), 1)

    def y(value: float) -> float:
        return round(bottom - (bottom - top) * (value - low) / (high - low), 1)

    parts = []
    for tick in range(low, high + 1, 5):
        parts.append(f'<path d="M{left} {y(tick)}H{right}" stroke="#e2e6ec"/>')
        parts.append(f'<text x="{left - 6}" y="{y(tick) + 4}" text-anchor="end">{tick}</text>')
    for moment, name in enumerate(moments):
        parts.append(f'<text x="{x(moment)}" y="{bottom + 20}" text-anchor="middle">{escape(name)}</text>')
    for n, (name, line) in enumerate(lines):
        colour, width = ("#1d2430", 3) if n == len(lines) - 1 else (COLOURS[n % len(COLOURS)], 1.5)
        points = [(x(moment), y(value)) for moment, value in enumerate(line, len(moments) - len(line))]
        path = " ".join(f"{px},{py}" for px, py in points)
        parts.append(
            f'<g fill="{colour}"><polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'
        )
        parts += [f'<circle cx="{px}" cy="{py}" r="3"/>' for px, py in points]
        parts.append(f'<circle cx="{right + 24}" cy="{top + 20 * n}" r="5"/></g>')
        parts.append(f'<text x="{right + 36}" y="{top + 20 * n + 4}">{escape(name)}</text>')
    height = max(bottom + 30, top + 20 * len(lines))
    return f'<svg viewBox="0 0 860 {height}" role="img" aria-label="Accuracy by moment">{"".join(parts)}</svg>'


def render(report: text.Report) -> str:
    settings = report["settings"]
    names, matrix = settings["domains"], [[100 * a for a in moment["accuracy"]] for moment in report["moments"]]
    lines = [(name, [row[n] for row in matrix[n:]]) for n, name in enumerate(names)]
    title = escape(f"{settings['method']} on {len(names)} domain{'s' * (len(names) > 1)}")
    notes = [*report["data"], f"Trained on {report['hardware']}, with seed {settings['seed']}."]
    headlines = (f"<div><dt>{escape(name)}</dt><dd>{value}</dd></div>" for name, value in text.headlines(report))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{Path(__file__).with_suffix(".css").read_text()}</style>
<h1>{title}</h1>
{"".join(f"<p>{escape(note)}</p>" for note in notes)}
<dl>{"".join(headlines)}</dl>
<h2>{text.matrix_caption(report)}</h2>
{table(text.matrix_rows(report), heat)}
<h2>The same, as curves</h2>
{curves(names, [*lines, ("mean so far", [fmean(row) for row in matrix])])}
<h2>{text.DOMAINS_CAPTION}</h2>
{table(text.domain_rows(report))}
<h2>{text.TERMS_CAPTION}</h2>
{table(text.term_rows(report))}
<details><summary>Settings</summary>
{table([["setting", "value"], *([name, str(value)] for name, value in settings.items())])}
</details>
</html>
"""
