"""A user's own filter: how it is named in a configuration, sent to other processes, and loaded there."""

import pickle
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Self

from corpusmith.core.errors import UsageError

if TYPE_CHECKING:
    from corpusmith.page.extraction import Page

FilterFunction = Callable[["Page"], str | None]

_SCRIPT = "__main__"
_NAME = re.compile(r"(?:(?P<folder>.*)/)?(?P<module>\w+(?:\.\w+)*?)(?:\.py)?:(?P<function>\w+(?:\.\w+)*)")


@dataclass(frozen=True, slots=True)
class Filter:
    """A reference to a filter function. Only `load` runs any of the user's code."""

    name: str
    """As `module:function`."""
    folder: Path | None = None
    """Where the module lies, unless it is installed."""
    pickled: bytes = field(default=b"", compare=False, repr=False)
    """The function itself, if it was given as a callable."""
    import_path: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Where that callable's own imports are found."""

    def __str__(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @classmethod
    def parse(cls, text: str, base: Path) -> Self:
        """A module is looked for in `base` first. Raises ValueError."""
        if not (parts := _NAME.fullmatch(text)):
            raise ValueError("")
        module, folder = parts["module"], base.absolute() / Path(parts["folder"] or "").expanduser()
        top = folder / module.partition(".")[0]
        is_there = parts["folder"] is not None or top.with_suffix(".py").is_file() or any(top.glob("*.py"))
        return cls(f"{module}:{parts['function']}", folder.resolve() if is_there and module != _SCRIPT else None)

    @classmethod
    def of(cls, function: FilterFunction) -> Self:
        """Raises ValueError if it cannot be sent to another process."""
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(function)
        except Exception as error:
            raise ValueError(f"it cannot be sent to the worker processes ({error})") from error
        name, folder = _where_defined(function)
        return cls(name, folder, pickled, tuple(str(Path(entry).absolute()) for entry in sys.path))

    @property
    def needs_its_script(self) -> bool:
        """Whether it was once given as a callable that no module has under its name."""
        return self.name.startswith(f"{_SCRIPT}:") and not self.pickled

    def load(self) -> FilterFunction:
        """Imports it. Raises UsageError."""
        if self.needs_its_script:
            raise UsageError(
                f"This crawl has the filter {self.name.partition(':')[2]}, which a script defined. Give it again with "
                "`corpusmith.resume(DIR, filters=[...])`, or name a module that has it in the <Filter> of the "
                "configuration. To go on without it, delete that <Filter>."
            )
        own = [str(self.folder)] if self.folder else []
        before = list(sys.path)
        sys.path[:0] = self.import_path or own
        try:
            function: FilterFunction = pickle.loads(self.pickled) if self.pickled else resolve_name(self.name)
        except (Exception, SystemExit) as error:
            raise UsageError(f"The filter {self} cannot be loaded: {type(error).__name__}: {error}") from error
        finally:  # from here on, the user's files must not hide the modules that Corpusmith imports
            sys.path[:] = dict.fromkeys([*before, *sys.path])
        if not callable(function):
            raise UsageError(f"The filter {self} is no function.")
        return function


def _where_defined(function: FilterFunction) -> tuple[str, Path | None]:
    """The name and folder by which another process can import it, or else a name under `__main__`."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__name__", type(function).__name__)
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == _SCRIPT or not file or getattr(sys.modules[module], name, None) is not function:
        return f"{_SCRIPT}:{re.sub(r'[^A-Za-z0-9_]', '', name) or 'filter'}", None
    path = Path(file).resolve()
    folder = path.parents[module.count(".") + (1 if path.stem == "__init__" else 0)]
    return f"{module}:{name}", None if folder.name in ("site-packages", "dist-packages") else folder
