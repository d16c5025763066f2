"""`predict`: score texts, one result for each, in order."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Any

from minicontiguard.cli.inputs import add_text_arguments, table_from
from minicontiguard.cli.scoring import add_detector_arguments, add_verdict_arguments, detector_from
from minicontiguard.data.tables import Row, Table
from minicontiguard.data.tables.sheets import CarriedColumns, SheetWriter
from minicontiguard.detector import Assessment, Detector
from minicontiguard.network.engines import LIGHTEST
from minicontiguard.reader import batched
from minicontiguard.records import FINE_LABELS
from minicontiguard.system.terminal import say, shown

SMALL_JOB = 3  # batches of texts
SHOWN = 100  # characters of a text in the table
VERDICTS = {True: "yes", False: "no", None: "unread"}
OUR_COLUMNS = ("row", "score", "toxic", "readable", "enriched", *FINE_LABELS, "spans", "model", "text", "masked")


@dataclass(frozen=True)
class Predictions:
    """The rows of a table with their assessments, which are made as they are asked for."""

    table: Table
    detector: Detector
    mask: bool
    workers: int | None
    allow_unreadable: bool

    def __iter__(self) -> Iterator[tuple[Row, Assessment]]:
        rows, ahead = tee(self.table.rows)  # this holds only the rows that the detector is working on
        assessments = self.detector.assess((row.text for row in ahead), workers=self.workers)
        count = unread = 0
        for assessment, row in zip(assessments, rows, strict=True):
            count += 1
            unread += not assessment.readable
            yield row, assessment
        if unread:
            reason = "wholly or partly in a language or alphabet that the model does not know"
            say(f"Unread: {unread:,} of {count:,} texts are {reason}. A low score does not make them harmless.")

    def columns(self) -> list[str]:
        """The keys of `fields`."""
        columns = ["score", "toxic", "readable"]
        if self.detector.gate_trained:
            columns.append("enriched")
        columns += [*self.detector.labels, "spans", "model", "text"]
        if self.mask:
            columns.append("masked")
        return columns

    def fields(self, text: str, assessment: Assessment) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "score": assessment.score,
            "toxic": self.is_toxic(assessment),
            "readable": assessment.readable,
        }
        if self.detector.gate_trained:  # such a model's results say whether an LLM's answer went into them
            fields["enriched"] = assessment.enriched
        fields |= assessment.labels
        fields["spans"] = [{"start": span.start, "end": span.end, "score": span.score} for span in assessment.spans]
        fields["model"] = self.detector.id
        fields["text"] = text
        if self.mask:
            fields["masked"] = assessment.masked(text)
        return fields

    def is_toxic(self, assessment: Assessment) -> bool | None:
        """None if it is not known. Abuse that the model can read counts, whatever else the text holds."""
        if assessment.score >= self.detector.threshold:
            return True
        return False if assessment.readable or self.allow_unreadable else None


def write_table(predictions: Predictions) -> None:
    detector = predictions.detector
    enriched = ["enriched"] if detector.gate_trained else []
    headings = ["row".rjust(5), "score", "toxic".rjust(len("unread")), *enriched, *detector.labels]
    print(*headings, "text", sep="  ")
    for row, assessment in predictions:
        cells = [str(row.number), f"{assessment.score:.3f}", VERDICTS[predictions.is_toxic(assessment)]]
        if enriched:
            cells.append("yes" if assessment.enriched else "no")
        cells += [f"{assessment.labels[label]:.3f}" for label in detector.labels]
        aligned = [cell.rjust(len(heading)) for cell, heading in zip(cells, headings, strict=True)]
        text = assessment.masked(row.text) if predictions.mask else row.text
        print("  ".join([*aligned, shown(text, SHOWN)]))


def write_jsonl(predictions: Predictions) -> None:
    carried = CarriedColumns(predictions.table, OUR_COLUMNS)
    for row, assessment in predictions:
        print(json.dumps({"row": row.number, **predictions.fields(row.text, assessment), **carried.of(row)}))


def write_csv(predictions: Predictions) -> None:
    carried = CarriedColumns(predictions.table, OUR_COLUMNS)
    sheet = SheetWriter(sys.stdout, predictions.columns() + carried.columns)
    for row, assessment in predictions:
        sheet.write(row.number, predictions.fields(row.text, assessment) | carried.of(row))


WRITERS = {"table": write_table, "jsonl": write_jsonl, "csv": write_csv}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "If a row is malformed, the command fails with its line number, and the output is incomplete."
    add_text_arguments(parser)
    parser.add_argument(
        "--format",
        choices=WRITERS,
        default="table",
        help="jsonl and csv also hold the offending spans and the input's other columns (default: %(default)s)",
    )
    parser.add_argument("--mask", action="store_true", help="show each text with stars for its offending spans")
    add_verdict_arguments(parser, by_default="`toxic` is null or blank")
    add_detector_arguments(parser)


def with_engine(table: Table) -> tuple[Table, str]:
    """The same table, and the engine for it. A small job is done sooner than torch is imported."""
    rows, ahead = tee(table.rows)
    batches = list(islice(batched(row.text for row in ahead), SMALL_JOB + 1))
    return replace(table, rows=rows), "auto" if len(batches) > SMALL_JOB else LIGHTEST


def run(args: argparse.Namespace) -> None:
    table, engine = with_engine(table_from(args))
    with detector_from(args, engine) as detector:
        WRITERS[args.format](Predictions(table, detector, args.mask, args.workers, args.allow_unreadable))
