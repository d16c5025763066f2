"""The continual-learning methods, by name."""

from minicontiguard.methods.base import Method
from minicontiguard.methods.bounds import Joint, Stream
from minicontiguard.methods.cear import CEAR
from minicontiguard.methods.contiguard import ContiGuard
from minicontiguard.methods.duct import DUCT
from minicontiguard.methods.dyndetect import DynDetect
from minicontiguard.methods.experts import EPI, SOYO
from minicontiguard.methods.gem import GEM
from minicontiguard.methods.regularisers import EWC, LFL, LwF

METHODS: dict[str, type[Method]] = {
    "joint": Joint,
    "stream": Stream,
    "lfl": LFL,
    "ewc": EWC,
    "lwf": LwF,
    "epi": EPI,
    "gem": GEM,
    "cear": CEAR,
    "duct": DUCT,
    "soyo": SOYO,
    "dyndetect": DynDetect,
    "contiguard": ContiGuard,
}
