"""The parts of a report in HTML. A page is one file, with no script and nothing to fetch."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path

STYLE_SHEET = Path(__file__).with_suffix(".css")


def table(rows: Sequence[Sequence[str]], style: Callable[[int, int], str] = lambda row, column: "") -> str:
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
