"""The README's picture: disguised texts, as the shipped detector reads and scores them.

python -m tools.picture > docs/reading.svg
"""

from minicontiguard import Detector
from minicontiguard.explain import Explainer
from minicontiguard.explain.explainer import Explanation
from minicontiguard.explain.report import strength
from minicontiguard.measure.charts import WIDTH, Chart, label, picture

TEXTS = ["shut up you s t u p i d cl0wn", "wh@t a pthaetic looooser", "th4nks, that w a s greeeat"]
TOXIC, HARMLESS, FAINT = "#d55e00", "#0072b2", "#666"
MARGIN, CHARACTER, LINE = 80, 9, 24  # pixels
ROW = 3 * LINE


def row(found: Explanation, top: float) -> list[str]:
    """Each word as it was written, above its reading, which is tinted by its share in the score."""
    written_at, read_at = top + LINE / 2, top + 1.5 * LINE
    parts = [label(10, written_at, "written", ink=FAINT), label(10, read_at, "read as", ink=FAINT)]
    left = MARGIN
    for span in found.spans:
        width = CHARACTER * (2 + max(len(span.text), len(span.reading)))
        colour, depth = TOXIC if span.attribution > 0 else HARMLESS, strength(span, found) / 2
        box = f'x="{left}" y="{top + LINE}" width="{width - 4}" height="{LINE}" rx="4"'
        parts.append(f'<rect {box} fill="{colour}" fill-opacity="{depth:.2f}"/>')
        parts.append(label(left + CHARACTER, written_at, span.text))
        parts.append(label(left + CHARACTER, read_at, span.reading))
        left += width
    return [*parts, label(WIDTH - 10, read_at, f"score {found.score:.2f}", anchor="end")]


def main() -> None:
    explainer = Explainer(Detector.load())
    parts = [part for n, text in enumerate(TEXTS) for part in row(explainer.explain(text), n * ROW)]
    chart = Chart(len(TEXTS) * ROW - LINE, ['<g font-family="monospace" font-size="14">', *parts, "</g>"])
    print(picture({"Orange words raise the probability of toxicity, and blue ones lower it": chart}))


if __name__ == "__main__":
    main()
