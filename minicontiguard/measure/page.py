"""A run's report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Callable, Iterable, Sequence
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


def paragraphs(notes: Iterable[str]) -> str:
    return "".join(f"<p>{escape(note)}</p>" for note in notes)


def headline_list(headlines: Iterable[Sequence[str]]) -> str:
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in headlines)
    return f"<dl>{''.join(items)}</dl>"


def document(title: str, body: str) -> str:
    """A whole page, in ASCII, so that it survives whatever encoding it is written in."""
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{Path(__file__).with_suffix(".css").read_text()}</style>
<h1>{escape(title)}</h1>
{body}
</html>
"""
    return page.encode("ascii", "xmlcharrefreplace").decode()


def learning_curves(report: text.Report) -> charts.Chart:
    names = [moment["domain"] for moment in report["moments"]]
    matrix = [[100 * accuracy for accuracy in moment["accuracy"]] for moment in report["moments"]]
    lines = [(name, [row[n] for row in matrix[n:]]) for n, name in enumerate(names)]
    return charts.curves(names, [*lines, ("mean so far", [fmean(row) for row in matrix])], bold="mean so far")


def render(report: text.Report) -> str:
    settings = report["settings"]
    count = len(settings["domains"])
    title = f"{settings['method']} on {count} {'domain' if count == 1 else 'domains'}"
    notes = [*report["data"], f"Trained on {report['hardware']}, with seed {settings['seed']}."]
    body = f"""{paragraphs(notes)}
{headline_list(text.headlines(report))}
<h2>{text.matrix_caption(report)}</h2>
{table(text.matrix_rows(report), heat)}
<h2>The same, as curves</h2>
{charts.picture({"Accuracy (%) by moment": learning_curves(report)})}
<h2>{text.DOMAINS_CAPTION}</h2>
{table(text.domain_rows(report))}
{paragraphs(text.domain_notes(report))}
<h2>{text.TERMS_CAPTION}</h2>
{table(text.term_rows(report))}
<details><summary>Settings</summary>
{table([["setting", "value"], *([name, str(value)] for name, value in settings.items())])}
</details>"""
    return document(title, body)
