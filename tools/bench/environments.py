"""The peers' environments. Most need older versions of torch or DuckDB than ours, so each has its own."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

_CONDA = {
    "dgl": ["dgl=2.3.0=py311*", "pytorch=2.3.1=cpu_mkl*", "torchdata<0.10", "numpy<2", "pandas"],
    "pyg": ["pyg-lib", "pytorch_sparse", "pytorch=2.7.1=cpu_mkl*"],
}
_PIP = {
    "dgl": ["numpy<2", "pyarrow<21"],
    "pyg": ["torch_geometric==2.8.1", "pyarrow", "scipy"],
    "pykeen": ["pykeen==1.11.1"],
    "graphstorm": ["graphstorm==0.5.0.post1", "numpy<2", "pyarrow<21"],
    "kurversc": ["kurversc==0.1.2", "pyarrow<21"],
}


def python_of(name: str, folder: Path) -> Path:
    """The interpreter of a peer, installed under `folder` on first use."""
    prefix = folder / name
    python = prefix / "bin/python"
    packages, marker = " ".join(_CONDA.get(name, []) + _PIP[name]), prefix / "packages.txt"
    if marker.exists() and marker.read_text() == packages:
        return python
    print(f"Installing {name} in {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    if name == "graphstorm":
        _run(python_of("dgl", folder), "-m", "venv", "--system-site-packages", prefix)
    elif name == "pykeen":  # It runs on our own torch.
        _run(sys.executable, "-m", "venv", prefix)
        next(prefix.glob("lib/*/site-packages")).joinpath("ours.pth").write_text(sysconfig.get_path("purelib"))
    elif name not in _CONDA:
        _run(sys.executable, "-m", "venv", prefix)
    elif shutil.which("micromamba"):
        _run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "python=3.11", "pip", *_CONDA[name])
    else:
        sys.exit("The benchmark installs its peers with micromamba. Put it on PATH.")
    _run(python, "-m", "pip", "install", "--quiet", *_PIP[name])
    marker.write_text(packages)
    return python


def _run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
