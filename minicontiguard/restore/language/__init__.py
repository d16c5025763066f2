"""Telling which passages of a text are in a language or an alphabet that the restorer cannot read."""

from minicontiguard.restore.language.finder import ForeignFinder, default_state, leave_unread

__all__ = ["ForeignFinder", "default_state", "leave_unread"]
