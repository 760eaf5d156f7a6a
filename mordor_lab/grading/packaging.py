"""Build the files of an assignment: the starter, check.pyz and the autograder."""

import io
import re
import stat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mordor_lab.grading.reference_env import PROJECT_ROOT

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
# Students receive these modules, so none may contain or import the solution.
ZIPAPP_SOURCE_PATTERNS = (
    "mordor_env.py",
    "mordor_lab/__init__.py",
    "mordor_lab/commands/__init__.py",
    "mordor_lab/commands/check.py",
    "mordor_lab/commands/common/__init__.py",
    "mordor_lab/commands/common/arguments.py",
    "mordor_lab/commands/common/runner.py",
    "mordor_lab/grading/*.py",
    "mordor_lab/grading/checks/*.py",
    "mordor_lab/grading/discovery/*.py",
    "mordor_lab/grading/execution/**/*.py",
    "mordor_lab/grading/output/*.py",
)
ZIP_SYSTEM_UNIX = 3  # a member's permissions apply only with this create_system
ZIP_EXECUTABLE_ATTRIBUTES = (stat.S_IFREG | 0o755) << 16


def write_starter(directory: Path, slip: float) -> None:
    """Create `directory`, with the files that students receive."""
    files = {
        "mordor.py": render_template("starter.py", slip),
        "mordor_env.py": read_source(PROJECT_ROOT / "mordor_env.py"),
        "requirements.txt": read_source(TEMPLATE_DIRECTORY / "requirements.txt"),
        "check.pyz": build_zipapp(slip),
    }
    directory.mkdir(parents=True)
    for name, content in files.items():
        (directory / name).write_bytes(content)


def write_autograder(path: Path, slip: float) -> None:
    """Write a zip of Gradescope's two scripts and the check.pyz that students have."""
    files = {
        "setup.sh": read_source(TEMPLATE_DIRECTORY / "setup.sh"),
        "run_autograder": render_template("run_autograder", slip),
        "requirements.txt": read_source(TEMPLATE_DIRECTORY / "requirements.txt"),
        "check.pyz": build_zipapp(slip),
    }
    path.write_bytes(build_zip(files))


def build_zipapp(slip: float) -> bytes:
    """Build check.pyz: Python runs its __main__.py, and imports from the archive."""
    files = {"__main__.py": render_template("check_main.py", slip)}
    for pattern in ZIPAPP_SOURCE_PATTERNS:
        for source in sorted(PROJECT_ROOT.glob(pattern)):
            files[source.relative_to(PROJECT_ROOT).as_posix()] = read_source(source)
    return build_zip(files)


def build_zip(files: dict[str, bytes]) -> bytes:
    """Return a zip archive of `files`, in which every member is executable."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.create_system = ZIP_SYSTEM_UNIX
            member.external_attr = ZIP_EXECUTABLE_ATTRIBUTES
            archive.writestr(member, content, ZIP_DEFLATED)
    return buffer.getvalue()


def render_template(name: str, slip: float) -> bytes:
    """Return the template `name`, with `slip` in the line that assigns SLIP."""
    text = read_source(TEMPLATE_DIRECTORY / name).decode()
    return re.sub(r"(?m)^(SLIP ?= ?)0\.1", rf"\g<1>{slip}", text).encode()


def read_source(path: Path) -> bytes:
    """Read in text mode, which converts CRLF to the LF line endings that Bash needs."""
    return path.read_text(encoding="utf-8").encode()
