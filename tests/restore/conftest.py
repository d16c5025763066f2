import pytest

from minicontiguard.data import starter
from minicontiguard.restore import Restorer


@pytest.fixture(scope="package")
def untrained(vocabulary):
    return Restorer.from_vocabulary(vocabulary)


@pytest.fixture(scope="package")
def well_read(vocabulary):
    """It has counted the words and pairs of the starter corpus."""
    restorer = Restorer.from_vocabulary(vocabulary)
    restorer.learn([(example.text, example.text) for example in starter.comments()])
    return restorer
