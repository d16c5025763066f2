"""A run's report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from statistics import fmean

from minicontiguard.measure import charts, text


def heat(cell: str) -> str:
    return ' style="background:{};color:{}"'.format(*charts.shade(float(cell))) if cell else ""


def table(rows: Sequence[Sequence[str]], style: Callable[[str], str] = lambda cell: "") -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in rows[0])
    body = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td{style(cell)}>{escape(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in rows[1:]
    )
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def render(report: text.Report) -> str:
    settings = report["settings"]
    names = [moment["domain"] for moment in report["moments"]]
    matrix = [[100 * a for a in moment["accuracy"]] for moment in report["moments"]]
    lines = [(name, [row[n] for row in matrix[n:]]) for n, name in enumerate(names)]
    curves = charts.curves(names, [*lines, ("mean so far", [fmean(row) for row in matrix])], bold="mean so far")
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
{charts.picture({"Accuracy (%) by moment": curves})}
<h2>{text.DOMAINS_CAPTION}</h2>
{table(text.domain_rows(report))}
<h2>{text.TERMS_CAPTION}</h2>
{table(text.term_rows(report))}
<details><summary>Settings</summary>
{table([["setting", "value"], *([name, str(value)] for name, value in settings.items())])}
</details>
</html>
"""
