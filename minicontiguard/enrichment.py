"""Auxiliary text from an LLM for each comment (ContiGuard, section 2.2.1), asked for once and then remembered."""

from collections.abc import Sequence
from functools import partial

from minicontiguard.llm import prompt
from minicontiguard.llm.cache import cache_key
from minicontiguard.llm.calls import CachedCalls, Question

LONGEST_TEXT = 8000  # characters; a longer text is not cut, as an account of its start would vouch for its end


class Enricher(CachedCalls):
    """Call it with texts to get each one's auxiliary text, or None where there is no answer.

    Make it from a client, or from a model's name to use cached answers only. `CachedCalls` has the options.
    """

    @property
    def name(self) -> str:
        return f"{self.model} with prompt {prompt.FINGERPRINT}"

    def calls_needed(self, texts: Sequence[str]) -> int:
        """How many of these the LLM has yet to be asked about."""
        return self.unasked(list(self._questions(texts).values()))

    def __call__(self, texts: Sequence[str]) -> list[str | None]:
        questions = self._questions(texts)
        self.count("skipped", count=len(set(texts)) - len(questions))
        answers = dict(zip(questions, self.answers(list(questions.values())), strict=True))
        return [answers.get(text) for text in texts]

    def _questions(self, texts: Sequence[str]) -> dict[str, Question]:
        """One for each different text that can be asked about."""
        return {
            text: Question(cache_key(self.name, text), partial(prompt.ask, text), partial(prompt.auxiliary_text, text))
            for text in texts
            if len(text) <= LONGEST_TEXT and text.strip()
        }
