"""A loaded library, whose functions are found by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..abi.names import canonical, split_overload, template_of
from ..display import html_table
from ..errors import UnknownNameError, suggestion
from .host_function import HostFunction
from .kernel import Kernel
from .module import Module
from .overloads import Function, Overloads, name_with_types
from .tables import DTypes, Globals


class Library:
    """`lib.name` or `lib["ns::name"]` is a kernel or host function. Iterating gives their names.

    `lib.globals` has the device variables, `lib.dtypes` the types, and `lib.path` is the file.
    """

    def __init__(
        self,
        module: Module,
        build_instance: Callable[[str], Module] | None = None,
        found: Mapping[str, Function | Overloads] | None = None,
    ) -> None:
        self.path: Path = module.path
        self.globals = Globals(module)
        self.dtypes = DTypes(module)
        self._module = module
        self._build_instance = build_instance
        self._found: dict[str, Function | Overloads] = dict(found or {})

    def __reduce__(self) -> tuple[Any, ...]:
        """The template instances that were built on demand travel too."""
        instances = {name: each for name, each in self._found.copy().items() if "<" in name}
        return Library, (self._module, None, instances)

    def __getattr__(self, name: str) -> Any:
        if "_found" not in vars(self) or (name.startswith("__") and name.endswith("__")):
            raise AttributeError(name)
        vars(self)[name] = function = self[name]  # The next look-up is a plain one.
        return function

    def __setattr__(self, name: str, value: object) -> None:
        if "_found" in vars(self) and name in self.globals:
            raise UnknownNameError(f'{name} is a device variable. Set lib.globals["{name}"].')
        super().__setattr__(name, value)

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise UnknownNameError(f'A library is indexed by name, as in lib["add"], got {name!r}.')
        if name not in self._found:
            self._found[name] = self._find(canonical(name))
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter({each.name: None for each in self._module.manifest.functions})

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and canonical(name) in set(self)

    def __dir__(self) -> list[str]:
        return ["path", "globals", "dtypes", *filter(str.isidentifier, self)]

    def __repr__(self) -> str:
        manifest = self._module.manifest
        lines = [f"  {each.kind:<7}{each}" for each in manifest.functions]
        lines += [f"  kernel {name}<...>" for name in manifest.templates]
        return "\n".join([f"<Library {self.path} for {manifest.backend}", *lines]) + ">"

    def _repr_html_(self) -> str:
        manifest = self._module.manifest
        rows: list[tuple[str, object]] = [(each.kind, each) for each in manifest.functions]
        rows += [("template", f"{name}<...>") for name in manifest.templates]
        rows += [("variable", each.type.declare(each.name)) for each in manifest.variables]
        return html_table(f"{self.path.name}, for {manifest.backend}", rows)

    def _find(self, text: str) -> Function | Overloads:
        name, parameters = split_overload(text)
        functions = _functions_named(self._module, name)
        if parameters is not None and functions:
            functions = _with_parameters(functions, text)
        if not functions and "<" in name and template_of(name) in self._module.manifest.templates:
            functions = _functions_named(self._instance(text), name)
            functions = _with_parameters(functions, text) if functions[1:] else functions
        if not functions:
            raise UnknownNameError(self._why_not(text))
        return functions[0] if len(functions) == 1 else Overloads(name, functions)

    def _instance(self, name: str) -> Module:
        manifest = self._module.manifest
        remedy = f'Build it with the rest: instantiate=["{name}"].'
        if self._build_instance is None:
            raise UnknownNameError(f"This prebuilt library has no instance {name}. {remedy}")
        if manifest.device_state:
            raise UnknownNameError(
                f"{name} cannot be instantiated on demand: it would get its own copy of the "
                f"device variables ({', '.join(manifest.device_state)}). {remedy}"
            )
        module = self._build_instance(name)
        if reason := module.manifest.unbound.get(split_overload(name)[0]):
            raise UnknownNameError(f"{name} cannot be called: {reason}.")
        return module

    def _why_not(self, text: str) -> str:
        manifest, name = self._module.manifest, split_overload(text)[0]
        if namesakes := _functions_named(self._module, name):
            known = ", ".join(map(name_with_types, namesakes))
            return f"The library has no {text}. It has {known}."
        if name in manifest.templates:
            return f'{name} is a template. Name an instance, as in lib["{name}<float>"].'
        if name in manifest.unbound:
            return f"{name} cannot be called: {manifest.unbound[name]}."
        if name in self.globals or name in self.dtypes:
            table = "globals" if name in self.globals else "dtypes"
            return f'{name} is no function. Use lib.{table}["{name}"].'
        return f"The library has no function {name!r}. " + suggestion(
            name, [*self, *manifest.templates]
        )


def _functions_named(module: Module, name: str) -> list[Function]:
    return [
        Kernel(module, each) if each.kind == "kernel" else HostFunction(module, each)
        for each in module.manifest.functions
        if each.name == name
    ]


def _with_parameters(functions: list[Function], text: str) -> list[Function]:
    """Those whose parameters are as in `text`, by their types or by their whole declarations."""
    return [
        function
        for function in functions
        if text in (canonical(name_with_types(function)), canonical(function.signature))
    ]
