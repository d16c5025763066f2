"""What all reports share: figures as rows of text, and the HTML that a web page sets the same rows in."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

Report = dict[str, Any]

DOMAINS_CAPTION = "The final detector on the whole test split (%)"
DOMAIN_COLUMNS = {
    "accuracy": "accuracy",
    "recall": "recall",
    "false_positive_rate": "false positives",
    "auc": "AUC",
    "precision": "precision",
    "unreadable": "unreadable",
}


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}"


def domain_rows(figures: Report) -> list[list[str]]:
    """A column is left out where a stored report does not have it."""
    domains = figures["domains"]
    keys = [key for key in DOMAIN_COLUMNS if all(key in own for own in domains.values())]
    rows = [["domain", "texts", *(DOMAIN_COLUMNS[key] for key in keys)]]
    for name, own in domains.items():
        rows.append([name, str(own["texts"]), *(percent(own[key], 2) for key in keys)])
    return rows


def domain_notes(figures: Report) -> list[str]:
    names = [name for name, own in figures["domains"].items() if own.get("hate_only")]
    if not names:
        return []
    return [
        f"Raters looked for hate alone in {', '.join(names)}. A text labelled harmless there may be abusive in "
        "another way, so false positives are overstated."
    ]


def headlines(figures: Report) -> list[list[str]]:
    rows = [["model", figures["model"]], ["mean accuracy (%)", percent(figures["mean_accuracy"], 2)]]
    if "forgetting" in figures:
        rows.append(["forgetting (points)", percent(figures["forgetting"], 2)])
    if figures["enriched"]:
        rows.append(["scored with an LLM's help (%)", percent(figures["enriched"])])
    rows.append(["calibration error", f"{figures['calibration_error']:.3f}"])
    return rows + [[f"AUC, {name} (%)", percent(value)] for name, value in figures["fine_auc"].items()]


# A page is one file, with no script and nothing to fetch

STYLE_SHEET = Path(__file__).with_name("page.css")


def html_table(rows: Sequence[Sequence[str]], style: Callable[[int, int], str] = lambda row, column: "") -> str:
    """`style` gives the attributes of a cell, by its place among those that are not headings."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in rows[0])
    body = ""
    for row, (name, *cells) in enumerate(rows[1:]):
        figures = (f"<td{style(row, column)}>{escape(cell)}</td>" for column, cell in enumerate(cells))
        body += f"<tr><th>{escape(name)}</th>{''.join(figures)}</tr>"
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def paragraphs(notes: Iterable[str]) -> str:
    return "".join(f"<p>{escape(note)}</p>" for note in notes)


def headline_list(headlines: Iterable[Sequence[str]]) -> str:
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in headlines)
    return f"<dl>{''.join(items)}</dl>"


def document(title: str, body: str, style_sheet: Path = STYLE_SHEET) -> str:
    """A whole page, in ASCII, so that it survives whatever encoding it is written in."""
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{style_sheet.read_text()}</style>
<h1>{escape(title)}</h1>
{body}
</html>
"""
    return page.encode("ascii", "xmlcharrefreplace").decode()
