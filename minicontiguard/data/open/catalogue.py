"""The table of sources, which drives the download, the reading and the credits.

To add a set, in any language, write its reader, pin its files in `pins.json` and give it a line here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from minicontiguard.data.open import abuse, foreign, hate, talk, unseen
from minicontiguard.data.open.origins import Repository, Wheel, origins
from minicontiguard.data.open.rows import Splits


@dataclass(frozen=True)
class Source:
    read: Callable[[Path], Splits]  # named after the set, and given the set's folder
    authors: str
    licence: str
    copy: bool = False  # the pinned files are a third party's copy of the authors' data
    hearsay: bool = False  # third parties report the licence; it was not seen from the authors
    language: str = "en"
    shared_folder: str | None = None  # of the sets that were published in one file

    @property
    def name(self) -> str:
        return self.read.__name__

    @property
    def folder(self) -> str:
        return self.shared_folder or self.name

    @property
    def origin(self) -> Repository | Wheel:
        return origins()[self.folder]

    @property
    def credit(self) -> str:
        origin = f"a third party's copy, {self.origin}" if self.copy else self.origin
        licence = f"{self.licence}, as third parties report" if self.hearsay else self.licence
        return f"{self.name} by {self.authors} ({origin}; licence: {licence})."


# Of a comment that several sets hold, the first set keeps it, so those whose labels say most come first.
SOURCES = (
    Source(abuse.toxic_spans, "Pavlopoulos et al.", "CC0"),
    Source(abuse.paradetox, "Logacheva et al.", "CC0"),
    Source(abuse.cad, "Vidgen et al.", "CC BY 4.0", copy=True, hearsay=True),
    Source(abuse.sbic, "Sap et al.", "CC BY 4.0", copy=True),
    Source(abuse.convabuse, "Cercas Curry et al.", "CC BY 4.0"),
    Source(abuse.github_incivility, "Ehsani et al.", "MIT"),
    Source(abuse.wiki_context_toxicity, "Pavlopoulos et al.", "Apache-2.0, and CC BY-SA for the text"),
    Source(abuse.hatexplain, "Mathew et al.", "MIT", copy=True),
    Source(hate.dynahate, "Vidgen et al.", "CC BY 4.0", copy=True, hearsay=True),
    Source(hate.measuring_hate_speech, "Kennedy et al.", "CC BY 4.0", copy=True, hearsay=True),
    Source(hate.edos, "Kirk et al.", "CC0"),
    Source(hate.hatemoji_build, "Kirk et al.", "CC BY 4.0"),
    Source(talk.goemotions, "Demszky et al.", "Apache-2.0", copy=True),
    Source(talk.chitchat, "Myers et al.", "MIT"),
    Source(talk.ubuntu_irc, "Kummerfeld et al.", "CC BY 4.0"),
    Source(foreign.germeval2018, "Wiegand et al.", "CC BY 4.0", language="de"),
    Source(foreign.gahd, "Goldzycher et al.", "CC BY 4.0", language="de"),
    Source(foreign.mlma_french, "Ousidhoum et al.", "MIT", language="fr", shared_folder="mlma"),
    Source(foreign.mlma_arabic, "Ousidhoum et al.", "MIT", language="ar", shared_folder="mlma"),
    Source(foreign.cold, "Deng et al.", "Apache-2.0", language="zh"),
    Source(unseen.conda, "Weld et al.", "none stated"),
    Source(unseen.ruddit, "Hada et al.", "MIT for the scores, none for the text", copy=True),
    Source(unseen.xstest, "Röttger et al.", "CC BY 4.0"),
)
