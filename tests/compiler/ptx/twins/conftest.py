"""The assembler that these tests share."""

import subprocess

import pytest

from ctypes_bridge.compiler.build_directory import CommandFailed


@pytest.fixture
def assembler(nvcc, tmp_path):
    """Gives what `assemble_with_twins` takes, for an architecture. It leaves its text in m.ptx."""

    def for_architecture(architecture):
        def assemble(plain, additions):
            (tmp_path / "m.ptx").write_text(plain[0] + additions[0])
            command = [nvcc, "-cubin", f"-arch={architecture}", "-Xptxas=-v", "m.ptx"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            if done.returncode:
                raise CommandFailed(command, done.stderr)
            return done.stderr

        return assemble

    return for_architecture
