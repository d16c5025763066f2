"""Printing for people: safe text, aligned tables and progress."""

import sys
import time
import unicodedata
from collections.abc import Sequence


def printable(text: str) -> str:
    """Spell out control and invisible characters, so that a comment cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown(text: str, limit: int) -> str:
    """Printable, and cut after that many characters."""
    return printable(text[:limit]) + ("..." if len(text) > limit else "")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align rows of cells: the first column to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (wanted - width(cell)) for cell, wanted in zip(row, widths, strict=True)]
        aligned = [row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]
        lines.append("  ".join(aligned).rstrip())
    return "\n".join(lines)


def width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two, and an accent on its own none."""
    wide = sum(unicodedata.east_asian_width(char) in ("W", "F") for char in text)
    marks = sum(unicodedata.category(char) == "Mn" for char in text)
    return len(text) + wide - marks


def say(message: str) -> None:
    """Tell the user what is going on. Results go to stdout; this goes to stderr."""
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + printable(message), file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


class Progress:
    """How far a job is and how long it has left: one live line on a terminal, an occasional line in a log."""

    def __init__(self, total: float) -> None:
        self.total, self.shown = total, time.monotonic()
        self.first: tuple[float, float] | None = None  # the pace is taken from the first update on, as jobs resume

    def update(self, done: float, status: str) -> None:
        now, live = time.monotonic(), sys.stderr.isatty()
        started, done_at_start = self.first = self.first or (now, done)
        if now - self.shown < (0.5 if live else 20) or done <= done_at_start:
            return
        self.shown = now
        left = (now - started) * max(self.total - done, 0) / (done - done_at_start)
        line = printable(f"{done / self.total:4.0%}  {status}, about {duration(left)} left")
        print(f"\r\x1b[K{line}\r" if live else line + "\n", end="", file=sys.stderr, flush=True)
