"""Explanations in the same words for the terminal and for a web page."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from minicontiguard.explain.explainer import AttributedSpan, Explanation
from minicontiguard.measure.formats import document, html_table
from minicontiguard.system.terminal import shown, table

LINE = 1000  # characters shown of a passage
CELL = 30  # and of a word
BAR = 20
PARTS = {
    "blank": "for a blank text",
    "words": "for the words",
    "ngrams": "from the n-gram model",
    "length": "for the text's length",
    "swearing": "as swearing is allowed",
    "error": "of numerical error",
}


def strength(span: AttributedSpan, found: Explanation) -> float:
    """From 0 to 1. The scale is at least one unit of log-odds, so that trifles look small."""
    return abs(span.attribution) / max(1, *(abs(other.attribution) for other in found.spans))


def notes(found: Explanation) -> list[str]:
    """How the score adds up, what the attributions cover, and how far to trust them."""
    said = ["It has a term that the site flags, which alone makes its score 1."] if found.flagged_term else []
    if not (encoder := found.encoder):
        return said or ["There is nothing to read in this text, so it scores 0."]
    whose = "Without that rule, the" if found.flagged_term else "The score's"
    parts = ", ".join(f"{value:+.2f} {PARTS[name]}" for name, value in found.parts.items())
    said += [
        f"{whose} log-odds are {found.log_odds:+.2f}: {parts}. Positive is towards toxic.",
        f"The completeness gap is {encoder.gap:+.3f} with {encoder.steps} steps.",
    ]
    if encoder.is_rough:
        said.append("That is large, so take the attributions as rough.")
    if found.ngrams is not None:
        said.append("The attributions do not cover the n-gram model.")
    if found.settled:
        said.append("The early exit was sure, so the score and the attributions come from it.")
    if found.windows > 1:
        said.append(
            f"Of the text's {found.windows:,} windows, this is the one that decides the score: "
            f"characters {found.spans[0].start:,} to {found.spans[-1].end:,} of {len(found.text):,}."
        )
    return said


def rows(found: Explanation) -> list[list[str]]:
    return [["written", "read as", "attribution"]] + [
        [shown(span.text, CELL), shown(span.reading, CELL) * (span.reading != span.text), f"{span.attribution:+.2f}"]
        for span in found.spans
    ]


def as_text(found: Explanation) -> str:
    lines = [f"score    {found.score:.3f}"]
    if found.spans:
        lines.append(f"text     {shown(found.text[found.spans[0].start : found.spans[-1].end], LINE)}")
        lines.append(f"read as  {shown(found.reading, LINE)}")
        bars = ("-+"[span.attribution > 0] * round(BAR * strength(span, found)) for span in found.spans)
        head, *body = table(rows(found)).split("\n")
        lines += ["", head, *(f"{row}  {bar}".rstrip() for row, bar in zip(body, bars, strict=True)), ""]
    return "\n".join(lines + notes(found))


# One HTML file, with no script and nothing to fetch

KEY = """<p>Words move the score <mark class="toxic">towards toxic</mark> or
<mark class="harmless">towards harmless</mark>. A deeper tint is a larger attribution.</p>
"""


def marked(found: Explanation) -> str:
    """The window as it was written, each span tinted by its attribution."""
    parts, done = [], found.spans[0].start
    for span in found.spans:
        between, own = (escape(shown(part, LINE)) for part in (found.text[done : span.start], span.text))
        kind, depth = "toxic" if span.attribution > 0 else "harmless", strength(span, found)
        parts.append(
            f'{between}<mark class="{kind}" style="--depth:{depth:.2f}" title="{span.attribution:+.2f}">{own}</mark>'
        )
        done = span.end
    return "".join(parts)


def section(found: Explanation) -> str:
    parts = [f"<h2>Score {found.score:.3f} <small>model {escape(found.model)}</small></h2>"]
    if found.spans:
        parts += [
            f"<blockquote>{marked(found)}</blockquote>",
            f'<p class="reading">Read as: {escape(shown(found.reading, LINE))}</p>',
            f"<details><summary>Attributions</summary>{html_table(rows(found))}</details>",
        ]
    return f"<section>{''.join(parts)}<p>{escape(' '.join(notes(found)))}</p></section>"


def as_page(explanations: Iterable[Explanation]) -> str:
    return document("Explanations", KEY + "".join(map(section, explanations)), Path(__file__).with_name("page.css"))
