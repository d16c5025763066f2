"""Explanations as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from minicontiguard.explain import text
from minicontiguard.explain.explainer import Explanation
from minicontiguard.measure.page import document, table
from minicontiguard.system.terminal import shown

KEY = """<p>Words move the score <mark class="toxic">towards toxic</mark> or
<mark class="harmless">towards harmless</mark>. A deeper tint is a larger attribution.</p>
"""


def marked(found: Explanation) -> str:
    """The window as it was written, each span tinted by its attribution."""
    parts, done = [], found.spans[0].start
    for span in found.spans:
        between, own = (escape(shown(part, text.LINE)) for part in (found.text[done : span.start], span.text))
        kind, depth = "toxic" if span.attribution > 0 else "harmless", text.strength(span, found)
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
            f'<p class="reading">Read as: {escape(shown(found.reading, text.LINE))}</p>',
            f"<details><summary>Attributions</summary>{table(text.rows(found))}</details>",
        ]
    return f"<section>{''.join(parts)}<p>{escape(' '.join(text.notes(found)))}</p></section>"


def render(explanations: Iterable[Explanation]) -> str:
    return document("Explanations", KEY + "".join(map(section, explanations)), Path(__file__).with_suffix(".css"))
