"""The short templates that a user types: `{city}`, `{city=Brno}` and `{1..50}`, with a step as in `{0..200..20}`."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

from corpusmith.core.errors import UsageError
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.templates import PLACEHOLDER, names_in

_RANGE = re.compile(r"(\d{1,9})\.\.(\d{1,9})(?:\.\.(\d{1,9}))?")
_WITH_DEFAULT = re.compile(r"\{([^{}=]+)=([^{}]*)\}")


class Templates:
    """Turns typed templates into start and fill rules, and collects the parameters that they name."""

    def __init__(self) -> None:
        self.defaults: dict[str, str | None] = {}

    def parameters(self) -> list[rules.Rule]:
        return [rules.Parameter(name=name, default=default) for name, default in self.defaults.items()]

    def require_defaults(self) -> None:
        for name, default in self.defaults.items():
            if default is None:
                raise UsageError(f"The parameter {name} needs a value to begin with. Write {{{name}=value}}.")

    def steps(self, steps: Sequence[rules.Rule]) -> list[rules.Rule]:
        return [step.changed(value=self._named(step.value)) if isinstance(step, rules.Fill) else step for step in steps]

    def start(self, typed: str, example: str) -> rules.Start:
        """A parameter's default is what the `example` URL has in its place."""
        ranges: list[rules.Range] = []

        def counted(placeholder: re.Match[str]) -> str:
            if not (parts := _RANGE.fullmatch(placeholder[1])):
                return placeholder[0]
            first, last, step = map(int, parts.groups("1"))
            digits = len(parts[1]) if len(parts[1]) > 1 and parts[1][0] == "0" else 0
            given = {"from": first, "to": last, "step": step if first <= last else -step, "digits": digits}
            ranges.append(rules.Range.model_validate({"name": f"number {len(ranges) + 1}", **given}))
            return f"{{{ranges[-1].name}}}"

        url = self._named(PLACEHOLDER.sub(counted, typed.strip()), [one.name for one in ranges])
        pieces = PLACEHOLDER.split(url)
        if len(pieces) < 12 and (found := re.fullmatch("([^/&?#]*)".join(map(re.escape, pieces[::2])), example)):
            for name, value in zip(pieces[1::2], found.groups(), strict=True):
                if name in self.defaults and self.defaults[name] is None:
                    self.defaults[name] = unquote_plus(value)
        return rules.Start(url=url, children=tuple(ranges))

    def _named(self, template: str, ranges: Sequence[str] = ()) -> str:
        self.defaults |= dict(_WITH_DEFAULT.findall(template))
        template = _WITH_DEFAULT.sub(r"{\1}", template)
        for name in names_in(template):
            if not name[0].isalpha():
                raise UsageError(f"{{{name[:50]}}} is neither a name nor a range such as {{1..20}}.")
            if name not in ranges:
                self.defaults.setdefault(name, None)
        return template
