"""The `ctypes-bridge` command."""

from __future__ import annotations

import argparse
import dataclasses
import json
import sys
from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..errors import BuildError, Error
from ..runtime.device_info import devices, toolkit_version
from .program import run_program


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--") if "--" in words else len(words)
    options = _parser().parse_args(words[:split])
    options.program_arguments = words[split + 1 :]
    try:
        status: int = options.command(options)
    except Error as error:
        print(error, file=sys.stderr)
        if isinstance(error, BuildError) and error.log:
            print(f"\nThe compiler's log:\n{error.log.rstrip()}", file=sys.stderr)
        return 1
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("ctypes-bridge", description="Build and run CUDA C++.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    listing = commands.add_parser("devices", help="show each device and its limits")
    listing.add_argument("--all", action="store_true", help="show every attribute too")
    listing.add_argument("--json", action="store_true", help="print JSON, with every attribute")
    listing.set_defaults(command=_devices)

    run = commands.add_parser(
        "run",
        help="build a program and run its main",
        epilog="Arguments after -- go to the program.",
    )
    _add_build_options(run)
    run.set_defaults(command=_run)
    return parser


def _add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=".cu, .cpp or .c files")
    for flag, destination, value, meaning in (
        ("-I", "include_dirs", "DIR", "search a folder for headers"),
        ("-D", "defines", "NAME[=VALUE]", "define a macro"),
        ("-l", "libraries", "LIBRARY", "link a library, by name or path"),
        ("--arch", "arch", "ARCH", "build for an architecture, such as sm_90"),
        ("--option", "options", "FLAG", "give nvcc a flag, as in --option=--use_fast_math"),
    ):
        parser.add_argument(flag, dest=destination, action="append", metavar=value, help=meaning)


def _build_options(options: argparse.Namespace) -> dict[str, Any]:
    names = ("include_dirs", "defines", "libraries", "arch", "options")
    return {name: getattr(options, name) for name in names}


def _devices(options: argparse.Namespace) -> int:
    found = devices()
    toolkit = found[0].toolkit_version if found else toolkit_version()
    if options.json:
        document = {
            "driver_version": found[0].driver_version if found else None,
            "toolkit_version": toolkit,
            "devices": [dataclasses.asdict(device) for device in found],
        }
        print(json.dumps(document, indent=2))
        return 0
    if not found:
        print(f"No NVIDIA driver, or no visible GPU. CUDA toolkit: {toolkit or 'not found'}.")
    for device in found:
        print(device)
        for name, value in device.attributes.items() if options.all else ():
            print(f"  {name:<56}{value}")
    return 0


def _run(options: argparse.Namespace) -> int:
    return run_program(options.files, options.program_arguments, **_build_options(options))
