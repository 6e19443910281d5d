"""Runs the commands that nvcc would, as `--dryrun` lists them, and adds twins before ptxas.

nvcc has no option that lets another program see its PTX on the way.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from string import Template

from ...abi.twins import Twin
from ..build_directory import BuildDirectory, CommandFailed, as_bytes
from ..ptx.twins.build import assemble_with_twins, parallel_assembly
from ..workers import Workers

_LINES = "-generate-line-info"
_MAKES_ID, _ID_FILE = "--gen_module_id_file", "--module_id_file_name"
_REDIRECTION = re.compile(r"> \S+_stdout 2>\S+_stderr$")  # Of each phase, under --threads.

_Command = list[str]


class Phases:
    """One compilation of a .cu file. `nvcc` is its whole command.

    `rules` name the files in which the preprocessor lists what it has read.
    """

    def __init__(self, nvcc: Sequence[str], directory: BuildDirectory) -> None:
        self._nvcc, self._directory = nvcc, directory
        self._settings: dict[str, str] = {}
        commands = []
        for line in re.findall(r"^#\$ (.*)", directory.run([*nvcc, "--dryrun"]), re.MULTILINE):
            if setting := re.fullmatch(r"(\w+)=(.*)", line):
                self._settings[setting[1]] = setting[2]
            else:
                program, *arguments = shlex.split(_REDIRECTION.sub("", line))
                commands.append([Template(program).safe_substitute(self._settings), *arguments])

        self._preprocessors = [each for each in commands if "-E" in each and "-o" in each]
        self._front_ends = [each for each in commands if _name(each) in ("cicc", "cudafe++")]
        self._assemblers = [each for each in commands if _name(each) == "ptxas"]
        self._compilers = [each for each in self._front_ends if _name(each) == "cicc"]
        known = (*self._preprocessors, *self._front_ends, *self._assemblers)
        self._rest = [each for each in commands if each not in known and each[0] != "rm"]
        self.rules = [f"{_output(each)}.d" for each in self._preprocessors]

    @property
    def are_usual(self) -> bool:
        """Whether all device code passes through PTX, and every phase is a program."""
        outputs = [_output(each) for each in self._compilers if "-olto" not in each]
        return len(self._compilers) == sum(
            each.endswith(".ptx") for each in outputs
        ) > 0 and not any(each[0].startswith("-") for each in self._rest)

    def run(self, toolkit: str, system_dirs: tuple[str, ...]) -> list[Twin]:
        """Compile, and return the twins' facts. Each PTX file is left as nvcc would leave it."""
        pairs = zip(self._preprocessors, self.rules, strict=True)
        self._run_together([[*each, "-MD", "-MF", rule] for each, rule in pairs])
        wants_lines = _LINES in self._compilers[0]
        for each in [] if wants_lines else self._compilers:
            each.insert(1, _LINES)
        first = [each for each in self._front_ends if _MAKES_ID in each]
        later = [each for each in self._front_ends if each not in first]
        if len(first) == 1 and all(_ID_FILE in each for each in self._front_ends):
            later = self._run_ahead(first[0], later)
        else:
            self._run_together(first)
        self._run_together(later)

        directory, names = self._directory, list(map(_output, self._compilers))
        copies = {name: str(Path(name).with_name(f"twins-{Path(name).name}")) for name in names}
        any_name = re.compile(f"(?<![^=])({'|'.join(map(re.escape, names))})(?![^,])")

        def for_copies(command: _Command) -> _Command:
            return [any_name.sub(lambda name: copies[name[0]], word) for word in command]

        def assemble(plain: Sequence[str], additions: Sequence[str]) -> str:
            for name, text, addition in zip(names, plain, additions, strict=True):
                directory.write(name, as_bytes(text))
                directory.write(copies[name], as_bytes(text + addition))
            threads = parallel_assembly(toolkit, self._nvcc, additions[0])
            return self._run_together([[*for_copies(each), *threads] for each in self._assemblers])

        texts = list(map(directory.read_text, names))
        twins = assemble_with_twins(
            texts, assemble, str(directory.folder), system_dirs, wants_lines
        )
        for command in self._rest:
            self._run_together([for_copies(command)])
        return twins

    def _run_ahead(self, first: _Command, later: list[_Command]) -> list[_Command]:
        """Run all front ends at once, and return those that must run again.

        The later ones need only the module's id from the first. Each can derive one too, from the
        file's name and first external definition, and its output is right if that id is the same.
        """
        shared = first[first.index(_ID_FILE) + 1]

        def own_id(number: int, command: _Command) -> bytes | None:
            own = self._directory.write(f"{shared}{number}", b"")
            program, *arguments = (own if word == shared else word for word in command)
            with contextlib.suppress(CommandFailed):  # Its second run reports any error.
                self._directory.run([program, _MAKES_ID, *arguments], self._settings)
                return self._directory.read(own)
            return None

        with Workers(os.cpu_count()) as workers:
            ids = workers.map(own_id, range(len(later)), later)
            self._run_together([first])
            agreed = self._directory.read(shared)
            return [each for each, own in zip(later, ids, strict=True) if own != agreed]

    def _run_together(self, commands: list[_Command]) -> str:
        def run(command: _Command) -> str:
            try:
                return self._directory.run(command, self._settings)
            except CommandFailed as failure:
                raise CommandFailed(self._nvcc, failure.log) from None

        with Workers(os.cpu_count()) as workers:
            return "".join(workers.map(run, commands))


def _name(command: _Command) -> str:
    return Path(command[0]).stem


def _output(command: _Command) -> str:
    return command[command.index("-o") + 1] if "-o" in command else ""
