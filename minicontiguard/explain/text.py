"""An explanation for the terminal. The web page sets the same words in HTML."""

from minicontiguard.explain import gradients
from minicontiguard.explain.explainer import AttributedSpan, Explanation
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
    if abs(encoder.gap) > gradients.TOLERANCE:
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


def render(found: Explanation) -> str:
    lines = [f"score    {found.score:.3f}"]
    if found.spans:
        lines.append(f"text     {shown(found.text[found.spans[0].start : found.spans[-1].end], LINE)}")
        lines.append(f"read as  {shown(found.reading, LINE)}")
        bars = ("-+"[span.attribution > 0] * round(BAR * strength(span, found)) for span in found.spans)
        head, *body = table(rows(found)).split("\n")
        lines += ["", head, *(f"{row}  {bar}".rstrip() for row, bar in zip(body, bars, strict=True)), ""]
    return "\n".join(lines + notes(found))
