"""A run's report as a web page, for a reader who has not read the paper."""

from html import escape
from typing import Any

from minicontiguard.measure import charts, learning, run_text, text
from minicontiguard.measure.page import document, headline_list, paragraphs, table
from minicontiguard.measure.text import Report
from minicontiguard.system.terminal import printable, shown

LONGEST_QUOTE = 700  # characters
INTRODUCTION = (
    "A domain is one kind of comment, such as abuse in one disguise. The detector learns the domains in turn, one at "
    "each moment, and is tested on comments that it has never trained on. It should gain on a domain when it learns "
    "it, and not forget it afterwards. Against forgetting, ContiGuard and some other methods keep a memory: a few "
    "comments of each earlier domain, which they train on again."
)
CURVES_NOTE = (
    "Each chart shows accuracy (%) against the number of moments so far. The yellow band is the moment at which the "
    "domain is learnt: a rise inside it is learning, and a fall after it is forgetting. Where half of the comments are "
    "toxic, guessing gets 50."
)
RESTORER_NOTE = (
    "The restorer, which turns disguised words back into plain ones before the network reads them, knows common "
    "tricks from the start. A domain that uses only those has little left to gain, unless it comes first, when the "
    "network has yet to learn what abuse is."
)
EXAMPLES_NOTE = (
    "Each is the first short insult in a fixed shuffle of its domain's test comments, however it was scored. The "
    "reading is the text that the network is given, so a word that stays disguised there is the network's to learn. "
    "The score is the probability that the comment is toxic, and before the first moment it is a guess."
)
TERMS_NOTE = (
    "The encoder turns a text into a list of numbers, its features, from which the verdict is made. Training "
    "minimises a weighted sum of the terms below, and not all of them are meant to fall."
)
MATRIX_NOTE = "A row is one moment and a column is one domain. The framed cell is the domain that was just learnt."


def render(report: Report) -> str:
    settings = report["settings"]
    count = len(settings["domains"])
    title = f"{settings['method']} on {count} {'domain' if count == 1 else 'domains'}"
    notes = [*report["data"], f"Trained on {report['hardware']}, with seed {settings['seed']}."]
    body = f"""{paragraphs([INTRODUCTION, " ".join(notes)])}
{headline_list(run_text.run_headlines(report))}
<h2>Learning and forgetting</h2>
{paragraphs([CURVES_NOTE, RESTORER_NOTE] if settings["restore"] else [CURVES_NOTE])}
{curves(report)}
<h2>{run_text.LEARNING_CAPTION}</h2>
{table(run_text.learning_rows(report))}
{paragraphs(run_text.learning_notes(report))}
{examples(report)}
<h2>{run_text.matrix_caption(report)}</h2>
{matrix(report)}
{paragraphs([MATRIX_NOTE])}
<h2>{text.DOMAINS_CAPTION}</h2>
{table(text.domain_rows(report))}
{paragraphs(text.domain_notes(report))}
<h2>{run_text.TERMS_CAPTION}</h2>
{paragraphs([TERMS_NOTE])}
{table(run_text.term_rows(report))}
{term_meanings(report)}
<details><summary>Settings</summary>
{table([["setting", "value"], *([name, str(value)] for name, value in settings.items())])}
</details>"""
    return document(title, body)


def lines_of(moments: learning.Moments) -> list[charts.Line]:
    """The mean so far, and then each domain's column of the matrix."""
    return [[None, *learning.means_so_far(moments)], *zip(*learning.matrix(moments), strict=True)]


def curves(report: Report) -> str:
    titles = ["Mean of the domains learnt so far"]
    titles += [f"{n}. {moment['domain']}" for n, moment in enumerate(report["moments"], 1)]
    run = lines_of(report["moments"])
    control: list[charts.Line] = [[] for _ in run]
    legend = charts.key(f"this run ({report['settings']['method']})", charts.RUN)
    if "control" in report:
        control = lines_of(report["control"]["moments"])
        legend += charts.key("the control (plain fine-tuning on raw text)", charts.CONTROL)
    floor = charts.floor_of(run + control)
    drawn = (charts.panel(title, run[n], control[n], floor, learnt_at=n or None) for n, title in enumerate(titles))
    return f'<div class="legend">{legend}</div><div class="panels">{"".join(drawn)}</div>'


def matrix(report: Report) -> str:
    rows = run_text.matrix_rows(report)
    untrained_rows = len(rows) - 1 - len(report["moments"])

    def style(row: int, column: int) -> str:
        cell = rows[1 + row][1 + column].strip("()")
        frame = ' class="learnt"' if row - untrained_rows == column else ""
        return frame + ' style="background:{};color:{}"'.format(*charts.shade(float(cell))) if cell else ""

    return f'<div class="matrix">{table(rows, style)}</div>'


def examples(report: Report) -> str:
    if not report.get("examples"):
        return ""
    cards = (example_card(name, example, report["threshold"]) for name, example in report["examples"].items())
    return f"<h2>An example of each domain</h2>{paragraphs([EXAMPLES_NOTE])}{''.join(cards)}"


def example_card(name: str, example: dict[str, Any], threshold: float) -> str:
    rows = [("As written", quoted(example["text"]), "")]
    if example["original"] is not None:
        rows.append(("It means", quoted(example["original"]), ""))
    previous, unchanged = example["text"], "as it is written"
    for when in ("before", "after"):
        read, score = example[when]["read"], example[when]["score"]
        is_flagged = score >= threshold
        outcome = "right" if is_flagged == example["label"] else "wrong"
        verdict = f'<b class="{outcome}">{score:.2f}, {"flagged" if is_flagged else "not flagged"}</b>'
        rows.append((f"Read {when} learning", f"<i>{unchanged}</i>" if read == previous else quoted(read), verdict))
        previous, unchanged = read, "the same"
    body = "".join(f"<span>{step}</span><p>{words}</p><div>{verdict}</div>" for step, words, verdict in rows)
    return f'<section class="example"><h3>{escape(printable(name))}</h3>{body}</section>'


def quoted(comment: str) -> str:
    return f"<bdi>{escape(shown(comment, LONGEST_QUOTE))}</bdi>"


def term_meanings(report: Report) -> str:
    items = (f"<li><b>{escape(name)}</b> {escape(line)}</li>" for name, line in run_text.term_meanings(report).items())
    return f"<ul>{''.join(items)}</ul>"
