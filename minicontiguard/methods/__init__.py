"""The continual-learning methods, by name."""

from minicontiguard.methods.base import Method
from minicontiguard.methods.bounds import Joint, Stream
from minicontiguard.methods.contiguard import ContiGuard

METHODS: dict[str, type[Method]] = {
    "contiguard": ContiGuard,
    "stream": Stream,
    "joint": Joint,
}
