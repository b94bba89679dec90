"""Topic names. They hold generated ids and the rig's checked name, never free text."""

from dataclasses import dataclass

ROOT = "sproutwatch"


@dataclass(frozen=True)
class Topics:
    rig: str

    @property
    def prefix(self) -> str:
        return f"{ROOT}/{self.rig}/"

    @property
    def availability(self) -> str:
        return f"{self.prefix}availability"

    @property
    def status(self) -> str:
        return f"{self.prefix}status"

    @property
    def event(self) -> str:
        return f"{self.prefix}event"

    @property
    def dishes(self) -> str:
        return f"{self.prefix}dish/"

    def state(self, dish: str) -> str:
        return f"{self.dishes}{dish}/state"

    def image(self, dish: str) -> str:
        return f"{self.dishes}{dish}/image"

    def dish_of(self, topic: str) -> str:
        return topic.removeprefix(self.dishes).rpartition("/")[0]

    def summary(self, experiment_id: str) -> str:
        return f"{self.prefix}summary/{experiment_id}"
