"""Writes what is derived from `proto/`: the Python modules and the config reference. `--check` only compares."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = Path("docs/config.md")


def compile_protos(out: Path) -> FileDescriptorSet:
    """Runs the pinned compiler, and returns the descriptors with their comments."""
    descriptors = out / "descriptors"
    sources = sorted(f"gigl_like/config/proto/{path.name}" for path in (ROOT / "proto").glob("*.proto"))
    outputs = [f"--python_out={out}", f"--pyi_out={out}", f"--descriptor_set_out={descriptors}"]
    subprocess.run(
        [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            "-Igigl_like/config/proto=proto",
            "--include_source_info",
            *outputs,
            *sources,
        ],
        check=True,
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT / ".venv/protoc")},
    )
    return FileDescriptorSet.FromString(descriptors.read_bytes())


def update(path: Path, text: str, check: bool) -> None:
    target = ROOT / path
    if not check:
        target.write_text(text, encoding="utf-8")
    elif not target.exists() or target.read_text(encoding="utf-8") != text:
        sys.exit(f"{path} does not match proto/. Run `make proto`.")


def main() -> None:
    check = "--check" in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        descriptors = compile_protos(Path(folder))
        for path in Path(folder).rglob("*_pb2.py*"):
            update(path.relative_to(folder), path.read_text(encoding="utf-8"), check)
    from tools.config_reference import render  # It imports the modules that were just written.

    update(REFERENCE, render(descriptors), check)


if __name__ == "__main__":
    main()
