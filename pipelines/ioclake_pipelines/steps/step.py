"""What a step works with, and how it says what happened."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse

Level = Literal["debug", "info", "warning", "error"]
Facts = dict[str, int | str]
"""The figures of a step, which Dagster shows as its asset's metadata."""


class Check(NamedTuple):
    """It passes if there are no findings."""

    name: str
    findings: list[str]
    counts: dict[str, int]
    grave: bool = False


class Listener:
    """Hears of the work as it goes: the terminal, or Dagster's log. This base class ignores it all."""

    def say(self, level: Level, message: str) -> None:
        pass

    def stage(self, description: str, total: int | None) -> AbstractContextManager[None]:
        return nullcontext()

    def advance(self) -> None:
        """One package, or one request, is done."""


@dataclass
class Step:
    warehouse: Warehouse
    settings: Settings
    listener: Listener = field(default_factory=Listener)
    failures: list[IoclakeError] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        self.listener.say("info", message)

    def warn(self, message: str) -> None:
        self.listener.say("warning", message)

    def fail(self, *errors: IoclakeError | str) -> None:
        """The step goes on, and fails at its end."""
        for error in errors:
            self.listener.say("error", str(error))
            self.failures.append(IoclakeError(error) if isinstance(error, str) else error)

    def found_damage(self, sentences: Iterable[str]) -> None:
        """Damage that the step worked around. Failing would hold up the later steps, so a person is told instead."""
        for sentence in sentences:
            self.listener.say("error", sentence)
            self.damage.append(sentence)

    def wait(self, message: str) -> None:
        """The data is not there, so its asset is red. But nothing is wrong: no alert, and no exit status."""
        self.note(message)
        self.awaited.append(message)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An expected error ends this block, and the step goes on."""
        try:
            yield
        except IoclakeError as error:
            self.fail(error)
        except OSError as error:
            self.fail(f"The warehouse at {self.settings.home} cannot be written or read: {error}.")

    def alert(self, send: Callable[[Warehouse, Settings], object]) -> None:
        """For alerts that are sent once. One that is not delivered is tried again, so it fails nothing."""
        try:
            send(self.warehouse, self.settings)
        except IoclakeError as error:
            self.warn(str(error))
