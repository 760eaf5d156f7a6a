"""The grader's exceptions, and the messages that more than one package reports."""

NOTEBOOK_MESSAGE = (
    "a notebook cannot be graded, even if it is renamed to .py; export it as a Python "
    "script, and submit that as mordor.py. In Colab: File > Download > Download .py. "
    "In Jupyter: File > Save and Export Notebook As > Executable Script"
)


class CheckFailure(Exception):
    """An error in a submission. The message is the feedback for its author."""


class InternalGraderError(BaseException):
    """A bug in grader code that the submission called, such as env.step.

    It derives from BaseException so that the submission's `except Exception` does not
    catch it.
    """


def format_exception(error: BaseException) -> str:
    """Format an exception as one line, with at most 300 characters of its message."""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message:.300}".removesuffix(": ")


def format_internal_error(error: BaseException) -> str:
    """Format the feedback for an exception that the submission did not cause."""
    cause = format_exception(error)
    return f"internal error in the grader ({cause}); a teacher must grade this manually"
