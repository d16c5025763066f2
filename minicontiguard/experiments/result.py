"""What an experiment finds: figures and their intervals, in tables that make its JSON, Markdown and picture."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist, fmean
from typing import Any, Literal

from minicontiguard.measure import charts
from minicontiguard.measure.metrics import discordant, wilson
from minicontiguard.system.files import read_json, write_atomic
from minicontiguard.system.terminal import printable

MARKUP = re.compile(r"[\\`*<\[|&]")


@dataclass(frozen=True)
class Figure:
    value: float
    form: str = ".1f"
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        ends = " to ".join(format(end, self.form) for end in self.interval or ())
        return format(self.value, self.form) + f" ({ends})" * bool(ends)

    def json(self) -> Any:
        return {"value": self.value, "interval": self.interval} if self.interval else self.value


Cell = Figure | str | None


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Cell]]  # a short row is blank at its end
    note: str = ""
    chart: Literal["lines", "bars", "heat"] | None = None  # how the picture shows it, if at all
    drawn: int | None = None  # how many of the columns it shows; by default, all

    def cells(self, row: str) -> list[Cell]:
        return [*self.rows[row], *[None] * (len(self.columns) - len(self.rows[row]))]

    def json(self) -> dict[str, Any]:
        rows = {name: dict(zip(self.columns, self.cells(name), strict=True)) for name in self.rows}
        return {"title": self.title, "note": self.note, "rows": rows}

    def markdown(self) -> str:
        rows = [["", *self.columns], *([name, *(str(cell or "") for cell in self.cells(name))] for name in self.rows)]
        rows = [list(map(literal, row)) for row in rows]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        lines = (" | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
        grid = "\n".join(f"| {line} |" for line in lines)
        return "\n\n".join(filter(None, [f"## {literal(self.title)}", grid, literal(self.note)]))

    def draw(self) -> charts.Chart:
        """Lines and bars leave out the rows that have no figures. The first line is the bold one."""
        columns = self.columns[: self.drawn]
        if self.chart == "heat":
            cells = {name: row[: self.drawn] for name, row in self.rows.items()}
            return charts.heat_map(
                columns, {name: [c.value if isinstance(c, Figure) else None for c in cells[name]] for name in cells}
            )
        rows = {name: [c for c in row[: self.drawn] if isinstance(c, Figure)] for name, row in self.rows.items()}
        rows = {name: row for name, row in rows.items() if row}
        if self.chart == "lines":
            return charts.curves(columns, [(name, [c.value for c in rows[name]]) for name in rows], next(iter(rows)))
        return charts.bars(
            columns, {name: [(c.value, *(c.interval or (c.value, c.value))) for c in rows[name]] for name in rows}
        )


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    notes: list[str]  # the data, the size and the hardware
    tables: list[ResultTable]
    runs: list[str]  # the folders of the runs that it rests on

    def markdown(self) -> str:
        notes = "\n".join(f"- {literal(note)}" for note in self.notes)
        return "\n\n".join([f"# {self.title}", notes, *(table.markdown() for table in self.tables)]) + "\n"

    def write(self, folder: Path) -> None:
        content = vars(self) | {"tables": [table.json() for table in self.tables]}
        picture = charts.picture({table.title: table.draw() for table in self.tables if table.chart})
        write_atomic(folder / f"{self.name}.json", json.dumps(content, indent=2, default=Figure.json))
        write_atomic(folder / f"{self.name}.md", self.markdown())
        write_atomic(folder / f"{self.name}.svg", picture)


def literal(text: str) -> str:
    """Markdown that shows this text, whatever a domain or a model is called."""
    return MARKUP.sub(r"\\\g<0>", printable(text))


def published(name: str) -> ResultTable:
    """A table as one of the papers prints it."""
    table = read_json(Path(__file__).with_name("papers.json"))[name]
    rows = {row: [Figure(value, ".2f") for value in values] for row, values in table["rows"].items()}
    return ResultTable(f"Their figures: {table['title']}", table["columns"], rows, table.get("note", ""))


# How sure a figure is. Outcomes are one boolean a test text, figures are percentages, and intervals hold 95%.
#
# All of it is about the draw of test texts. What another seed would change is measured by training again.

Z = NormalDist().inv_cdf(0.975)


def percentage(outcomes: Sequence[bool]) -> Figure:
    return Figure(100 * sum(outcomes) / len(outcomes))


def share(outcomes: Sequence[bool]) -> Figure:
    """The percentage that is true, with Wilson's interval."""
    return mean_share([outcomes])


def mean_share(runs: Sequence[Sequence[bool]]) -> Figure:
    """The same over several runs. They judge the same texts, so the interval is as wide as one run's."""
    p = fmean(map(fmean, runs))
    low, high = wilson(p, len(runs[0]), Z)
    return Figure(100 * p, interval=(100 * low, 100 * high))


def difference(first: Sequence[bool], second: Sequence[bool]) -> Figure:
    """The first's lead on the same texts, with the interval of Agresti and Min, which adds half a text to each cell."""
    (wins, losses), n = discordant(first, second), len(first) + 2
    centre, half = (wins - losses) / n, Z * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / n) / n
    return Figure(100 * (wins - losses) / len(first), "+.1f", (100 * (centre - half), 100 * (centre + half)))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """The p-values, raised so that they allow for how many tests there are."""
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[name]))
    return corrected
