"""The detector over HTTP, as a WSGI application that speaks Perspective's and OpenAI's protocols."""

from minicontiguard.serve.app import Application

__all__ = ["Application"]
