"""The one exception that kernelscope raises for bad input."""


class ReportError(Exception):
    """A file, filter or option that cannot be used. The message is one line that names it and the cause."""
