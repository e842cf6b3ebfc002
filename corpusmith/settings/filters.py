"""A user's own filter: how it is named in a configuration, sent to other processes, and loaded there."""

import pickle
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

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
    def parse(cls, text: str, *bases: Path) -> Self:
        """The module is looked for in `bases`, and else taken to be installed. Raises ValueError."""
        if not (parts := _NAME.fullmatch(text)):
            raise ValueError("")
        module, named = parts["module"], parts["folder"]
        if named is None:
            folder = next((base for base in bases if module != _SCRIPT and _has_module(base, module)), None)
        else:
            folder = bases[0] / Path(named).expanduser()
        return cls(f"{module}:{parts['function']}", folder and folder.resolve())

    @classmethod
    def of(cls, function: FilterFunction) -> Self:
        """Raises ValueError if it cannot be sent to another process."""
        try:
            pickled = _pickled(function)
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
                "`corpusmith.resume(DIR, filters=[...])`. Or name a module that has it, in the <Filter> of the "
                "configuration or as --filter of `reprocess`. To do without it, delete that <Filter>."
            )
        if self.folder and not self.pickled:
            _require_module(self.folder, self.name.partition(":")[0])
        own = [str(self.folder)] if self.folder else []
        before = list(sys.path)
        sys.path[:0] = self.import_path or own
        try:
            function: FilterFunction = pickle.loads(self.pickled) if self.pickled else resolve_name(self.name)
        except (Exception, SystemExit) as error:
            places = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
            place = f" ({places[0].filename}, line {places[0].lineno})" if places else ""
            raise UsageError(f"The filter {self} cannot be loaded: {type(error).__name__}: {error}{place}") from error
        finally:  # from here on, the user's files must not hide the modules that Corpusmith imports
            sys.path[:] = dict.fromkeys([*before, *sys.path])
        if not callable(function):
            raise UsageError(f"The filter {self} is no function.")
        return function


def _has_module(folder: Path, module: str) -> bool:
    top = folder / module.partition(".")[0]
    return top.with_suffix(".py").is_file() or any(top.glob("*.py"))


def _require_module(folder: Path, module: str) -> None:
    """Python would silently take another module of that name."""
    if not _has_module(folder, module):
        raise UsageError(f"The filter's module {module} is not in {folder}.")
    top = module.partition(".")[0]
    if loaded := sys.modules.get(top):
        place = Path(next(iter(getattr(loaded, "__path__", ())), getattr(loaded, "__file__", "/")))
        if place.parent.resolve() != folder:
            raise UsageError(f"The filter's module {module} in {folder} has the name of another module. Rename it.")


def _pickled(function: FilterFunction) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # A script's cached function would be sent by its name, which no other process knows.
            if isinstance(value, type(cache(len))) and value.__module__ == _SCRIPT:
                return _cached, (value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    Pickler(file := BytesIO()).dump(function)
    return file.getvalue()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _where_defined(function: FilterFunction) -> tuple[str, Path | None]:
    """The name and folder by which another process can import it, or else a name under `__main__`."""
    named = function.func if isinstance(function, partial) else function
    module, name = getattr(named, "__module__", ""), getattr(named, "__name__", type(named).__name__)
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == _SCRIPT or not file or getattr(sys.modules[module], name, None) is not function:
        return f"{_SCRIPT}:{re.sub(r'[^A-Za-z0-9_]', '', name) or 'filter'}", None
    path = Path(file).resolve()
    folder = path.parents[module.count(".") + (1 if path.stem == "__init__" else 0)]
    return f"{module}:{name}", None if folder.name in ("site-packages", "dist-packages") else folder
