"""Long requests are scored in threads of their own, with the same model. This keeps them out of the short ones' way."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from minicontiguard.network.architecture import Answer, Engine
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.windows import Window
from minicontiguard.serve.messages import Refusal

SWITCH_INTERVAL = 1e-4  # seconds


class Cores:
    """Make it once the model is loaded, and so torch too if it is used."""

    def __init__(self) -> None:
        # Scoring gives up the interpreter's lock at every tensor operation. By default, each would then wait 5 ms.
        sys.setswitchinterval(SWITCH_INTERVAL)
        self._torch = sys.modules.get("torch")
        self._count = self._torch.get_num_threads() if self._torch else 1

    def use(self, shared: bool) -> None:
        """Take all or half for this thread. Torch's threads wait for each other, so one on a busy core stalls them."""
        wanted = max(1, self._count // 2) if shared else self._count
        if self._torch and self._torch.get_num_threads() != wanted:
            self._torch.set_num_threads(wanted)


@dataclass(frozen=True)
class Interruptible(Engine):
    """An engine that gives up once nobody waits for its answer."""

    engine: Engine
    is_abandoned: Callable[[], bool]

    def answers(self, windows: Sequence[Window], early_exit: EarlyExit | None) -> Iterator[Answer]:
        for answer in self.engine.answers(windows, early_exit):
            if self.is_abandoned():
                raise Refusal("the client has hung up")
            yield answer
