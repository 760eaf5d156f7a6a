"""Classify a path by its name, and infer which student it belongs to.

An LMS (learning management system, such as Canvas) adds a prefix that identifies the
student to each name in its exports.
"""

import os
import re
from pathlib import Path

BLACKBOARD_PATTERN = re.compile(
    r"(?P<student>.+)_attempt_\d{4}(-\d\d){5}_?(?P<original>.*)"
)
# Requiring 3 digits excludes a date, as in mordor_2025_03_01.py.
CANVAS_PATTERN = re.compile(
    r"(?P<student>anon_[^_]+|.+?_\d+)_(\d{3,}_|text\.|link\.)(?P<original>.*)"
)
LMS_PATTERNS = (  # the first match is used
    # Blackboard: Lab_3_alee_attempt_2025-03-01-10-52-33_mordor.py
    BLACKBOARD_PATTERN,
    # Brightspace: 39701-2557369 - Ann Lee - Oct 1, 2024 926 PM - mordor.py
    re.compile(r"(?P<student>\d+-\d+ - .+?) - .+?( - |$)(?P<original>.*)"),
    # Moodle: Ann Lee_11_assignsubmission_file_mordor.py
    re.compile(r"(?P<student>.+?_\d+)_assignsubmission_[a-z]*_?(?P<original>.*)"),
    # Canvas: leeann_101_9001_mordor.py, or anon_qeSBt_9001_mordor.py. This pattern is
    # permissive, so add new patterns above it.
    CANVAS_PATTERN,
    # Gradescope: submission_111
    re.compile(r"(?P<student>submission_\d+)(?P<original>)"),
)
CANVAS_LATE_MARKER = "LATE_"  # inserted into the student prefix
LMS_INDEX_FILENAMES = ("index.html", "submission_metadata.yml")

STANDARD_FILENAME = "mordor.py"
STARTER_FILENAMES = ("check.pyz", "requirements.txt")
ENV_MODULE_PATTERN = re.compile(r"mordor[\W_]?env(?![a-z]).*\.py$")
TEST_MODULE_PATTERN = re.compile(
    r"mordor[\W_]?tests?(?![a-z])|(?<![a-z])tests?[\W_]?mordor"
)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".bmp", ".webp")
ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")

# A generic directory, such as src/, only organizes someone's files. It is no student.
GENERIC_DIRECTORY_PATTERN = re.compile(
    r"src|code|starter|old|final|backup|v\d\d?|tests|docs|plots|heatmaps|figures|images"
)
GENERATED_NAMES = {
    "__macosx",
    "__pycache__",
    "site-packages",
    "thumbs.db",
    "desktop.ini",
}
VIRTUAL_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
INSTALLED_DIRECTORIES = {"bin", "scripts", "lib", "library", "include", "share", "pkgs"}


def match_lms_pattern(path: Path) -> re.Match[str] | None:
    """Match the name of `path` against the first LMS pattern that fits."""
    name = path.name.replace(CANVAS_LATE_MARKER, "")
    for pattern in LMS_PATTERNS:
        match = pattern.fullmatch(name)
        if match and (pattern is not CANVAS_PATTERN or can_be_canvas_upload(path)):
            return match
    return None


def can_be_canvas_upload(path: Path) -> bool:
    """Return whether `path` is a file, or was extracted from an archive beside it."""
    if not os.path.isdir(path):  # Canvas exports no directories
        return True
    return any(os.path.exists(f"{path}{suffix}") for suffix in ARCHIVE_SUFFIXES)


def parse_lms_student(path: Path) -> str:
    """Return the student prefix that an LMS added to `path`, or "" if there is none."""
    match = match_lms_pattern(path)
    if match is None:
        return ""
    if match.re is CANVAS_PATTERN and "mordor" in match["student"].lower():
        return ""  # a timestamp, as in mordor_20250301_1030_draft.py
    return match["student"]


def has_lms_name(path: Path) -> bool:
    """Return whether an LMS named `path` for one student."""
    return bool(parse_lms_student(path))


def find_lms_students(paths: list[Path]) -> set[str]:
    """Return the distinct LMS student prefixes, unless all may match by accident."""
    # Exclude images, because IMG_20250301_101010_1.jpg matches CANVAS_PATTERN.
    uploads = [path for path in paths if has_lms_name(path) and not is_image(path)]
    if all(map(can_be_false_canvas_match, uploads)):
        return set()
    return set(map(parse_lms_student, uploads))


def can_be_false_canvas_match(path: Path) -> bool:
    """Return whether `path` matches but has no code, as heatmap_1_500_a.pdf does."""
    if is_script(path) or is_ungradable(path):
        return False
    match = match_lms_pattern(path)
    return match is not None and match.re is CANVAS_PATTERN


def infer_student_name(path: Path, class_directory: Path, blackboard_title: str) -> str:
    """Return a name that all of a student's paths share: ann for ann/ and ann.zip.

    In a section the name is s1/ann, because s2 may have an ann too.
    """
    if BLACKBOARD_PATTERN.fullmatch(path.name):
        return parse_lms_student(path).removeprefix(blackboard_title)
    if has_lms_name(path):
        return parse_lms_student(path)
    is_file = os.path.isfile(path)
    directory = make_absolute(path.parent if is_file else path)
    relative_parts = directory.relative_to(make_absolute(class_directory)).parts
    parts = [part for part in relative_parts if not is_generic_directory_name(part)]
    if is_file and path.name.lower() != STANDARD_FILENAME:
        parts.append(get_stem(path))
    return "/".join(parts) or infer_directory_owner(class_directory)


def infer_directory_owner(directory: Path) -> str:
    """Return the last part that is not a generic directory: ann for ann/src/."""
    parts = make_absolute(directory).parts
    return [part for part in parts if not is_generic_directory_name(part)][-1]


def infer_blackboard_title(paths: list[Path]) -> str:
    """Return the assignment title, such as Lab_3_, that starts every student prefix."""
    uploads = [path for path in paths if BLACKBOARD_PATTERN.fullmatch(path.name)]
    prefixes = [parse_lms_student(path) for path in uploads]
    title = min(prefixes, default="")
    while not all(prefix.startswith(title) for prefix in prefixes):
        title = title[:-1]
    return title[: title.rfind("_") + 1]  # truncate at a word boundary


def find_common_parent(paths: list[Path]) -> Path:
    """Return the deepest directory that contains all `paths`, as an absolute path."""
    parents = [make_absolute(path).parent for path in paths]
    return Path(os.path.commonpath(parents))


def make_absolute(path: Path) -> Path:
    """Normalize "." and "..". Unlike Path.resolve, keep the name of a symlink."""
    return Path(os.path.abspath(path))


def has_submission_name(path: Path) -> bool:
    """Return whether the name, after anything like an LMS prefix, is like mordor.py."""
    match = match_lms_pattern(path)
    return is_submission_name(match["original"] if match else path.name)


def is_timestamped_copy(path: Path) -> bool:
    """Return whether the name is like mordor_20250301_1030_draft.py."""
    is_false_match = match_lms_pattern(path) is not None and not has_lms_name(path)
    return is_false_match and is_submission_name(path.name)


def is_submission_name(name: str) -> bool:
    """Return whether `name` contains "mordor", and is not the env's or a test's."""
    name = name.lower()
    if ENV_MODULE_PATTERN.search(name) or TEST_MODULE_PATTERN.search(name):
        return False
    return "mordor" in name


def is_auxiliary_file(path: Path) -> bool:
    """Return whether `path` is an image, a starter support file or an LMS index."""
    name = path.name.lower()
    if name in STARTER_FILENAMES or name in LMS_INDEX_FILENAMES:
        return True
    return is_image(path) or bool(ENV_MODULE_PATTERN.search(name))


def get_stem(path: Path) -> str:
    """Return the name without its suffix, which may be double as in .tar.gz."""
    return path.stem.removesuffix(".tar")


def is_script(path: Path) -> bool:
    """Return whether `path` has the suffix of a Python script."""
    return path.suffix.lower() == ".py"


def is_notebook(path: Path) -> bool:
    """Return whether `path` has the suffix of a Jupyter notebook."""
    return path.suffix.lower() == ".ipynb"


def is_image(path: Path) -> bool:
    """Return whether `path` has the suffix of an image."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_archive(path: Path) -> bool:
    """Return whether `path` has the suffix of an archive."""
    return path.suffix.lower() in ARCHIVE_SUFFIXES


def is_ungradable(path: Path) -> bool:
    """Return whether `path` may contain work, but cannot be run."""
    return is_notebook(path) or is_archive(path)


def is_generic_directory_name(name: str) -> bool:
    """Return whether `name` is that of a generic directory, such as src or old."""
    return bool(GENERIC_DIRECTORY_PATTERN.fullmatch(name.lower()))


def is_generated(path: Path) -> bool:
    """Return whether `path` is hidden, or was created by a tool or an installer."""
    name = path.name.lower()
    is_hidden = name.startswith(".") and name != ".."
    if is_hidden or name in GENERATED_NAMES:
        return True
    return name in INSTALLED_DIRECTORIES and is_virtual_environment(path.parent)


def is_virtual_environment(directory: Path) -> bool:
    """Return whether `directory` is the root of a venv or a conda environment."""
    markers = [directory / name for name in VIRTUAL_ENVIRONMENT_MARKERS]
    # Path.exists would raise PermissionError for an unreadable directory.
    return any(map(os.path.exists, markers))
