from functools import partial

import pytest

from minicontiguard import Detector
from minicontiguard.folder.saved import new_restorer
from minicontiguard.network.tokenizer import load_tokenizer


@pytest.fixture(scope="package")
def new(encoder):
    """Makes a restorer that knows the starter corpus's words, and has room for ten of its own."""
    return partial(new_restorer, load_tokenizer(encoder), own_words=10)


@pytest.fixture(scope="package")
def shipped():
    return Detector.load(engine="numpy").reader.restorer
