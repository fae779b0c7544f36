"""A page's address, which is the only place where a choice is kept."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.domain.text import storable
from rejoinder.errors import RejoinderError
from rejoinder.search import moment

# None leaves a parameter out, and a list repeats it.
Parameters = Mapping[str, str | list[str] | None]

ANY = "*"
END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)

_OPTIONS_NAMED = 12


class AddressError(RejoinderError):
    """The address names something that does not exist. A page never shows another in its place."""


class Address:
    """Reads parameters, and notes which were read, so that the rest can be dropped."""

    def __init__(self, parameters: Parameters) -> None:
        self.given = listed(parameters)
        self.used: dict[str, list[str]] = {}

    def all(self, name: str) -> list[str]:
        values = [storable(value).strip() for value in self.given.get(name, [])]
        if values := list(filter(None, values)):
            self.used[name] = values
        return values

    def text(self, name: str) -> str:
        return next(reversed(self.all(name)), "")

    def one_of(self, name: str, options: Iterable[str]) -> str:
        """Gives the option that the parameter names in any case, or without it the first."""
        options = list(options)
        if not (asked := self.text(name)):
            return options[0]
        self.pin(name, chosen := option_named(name, asked, options))
        return chosen

    def moment(self, name: str) -> datetime | None:
        asked = self.text(name)
        found = None if asked == ANY else moment(name, asked)
        if found and not UNKNOWN_TIME < found < END_OF_TIME:
            raise AddressError(f"{name} {asked} is out of range. Give a date from 1970 to 2199.")
        return found and found.replace(microsecond=0)

    def number(self, name: str, default: float, least: float, most: float) -> float:
        asked = self.text(name)
        try:
            if least <= (found := float(asked or default)) <= most:
                return found
        except ValueError:
            pass
        raise AddressError(f"{name} {asked} is not a number from {least:g} to {most:,.0f}.")

    def pin(self, name: str, value: str) -> None:
        """Writes down a value that came from the store, so that the address keeps its meaning."""
        self.used[name] = [value]


def option_named(kind: str, asked: str, options: Sequence[str]) -> str:
    for option in options:
        if option.lower() == asked.lower():
            return option
    some = ", ".join(options[:_OPTIONS_NAMED]) + ", …" * (len(options) > _OPTIONS_NAMED)
    raise AddressError(f"There is no {kind} “{asked}” here. Give one of: {some}.")


def spell_moment(at: datetime | None) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%S}".removesuffix(":00") if at else ANY


def listed(parameters: Parameters) -> dict[str, list[str]]:
    return {name: [v] if isinstance(v, str) else v for name, v in parameters.items() if v}


def url(page: str, parameters: Parameters) -> str:
    return f"{page}?{urlencode(listed(parameters), doseq=True, safe=':*@')}".removesuffix("?")
