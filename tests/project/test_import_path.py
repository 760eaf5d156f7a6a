"""`python -m mordor_lab` finds our modules and the standard library's, not others."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import gymnasium

ROOT = Path(__file__).resolve().parents[2]
SHADOW = "raise SystemExit('the wrong module was imported')"


def test_installed_lab_ignores_backport_and_working_directory(tmp_path):
    directory = tmp_path / "venv"
    venv.create(directory, symlinks=sys.platform != "win32")
    scheme = "nt" if sys.platform == "win32" else "posix_prefix"
    paths = sysconfig.get_paths(scheme, {"base": directory, "platbase": directory})
    site_packages = Path(paths["purelib"])
    dependencies = Path(gymnasium.__file__).parents[1]
    (site_packages / "dependencies.pth").write_text(str(dependencies))
    shutil.copytree(ROOT / "mordor_lab", site_packages / "mordor_lab")
    for name in ("mordor.py", "mordor_env.py"):
        shutil.copy(ROOT / name, site_packages)
        (tmp_path / name).write_text(SHADOW)
    (site_packages / "argparse.py").write_text(SHADOW)
    (site_packages / "csv.py").write_text(SHADOW)

    command = [Path(paths["scripts"], "python"), "-E", "-m", "mordor_lab", "--help"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.stderr == "" and process.stdout.startswith("usage: mordor-lab")
