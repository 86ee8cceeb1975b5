"""Refusing a setting that is out of range."""

from nlgbench import BenchError


class Checked:
    """A base for a dataclass of settings, whose `__post_init__` calls these."""

    def require(self, name: str, holds: bool, wanted: str) -> None:
        """Refuse a setting's value before any work starts."""
        if not holds:
            raise BenchError(f"the setting {name} is {getattr(self, name)}, but must be {wanted}.")

    def require_positive(self, *names: str) -> None:
        for name in names:
            self.require(name, getattr(self, name) > 0, "above 0")

    def require_not_negative(self, *names: str) -> None:
        for name in names:
            self.require(name, getattr(self, name) >= 0, "0 or more")
