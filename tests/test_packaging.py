"""The sdist, and the wheel that is built from it. `make dist` goes on to install them."""

import shutil
import subprocess
import sys
import zipfile

from harness import ROOT


def test_the_wheel_holds_the_whole_package_and_nothing_else(tmp_path):
    shutil.copytree(
        ROOT,
        source := tmp_path / "source",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "*.egg-info"),
    )
    done = subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (wheel,), (_,) = source.glob("dist/*-py3-none-any.whl"), source.glob("dist/*.tar.gz")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {each.relative_to(source).as_posix() for each in source.glob("gigl_like/**/*") if each.is_file()}
