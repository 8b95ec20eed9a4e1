"""What is raised for a fault in what the caller supplied. A fault of the machine never is."""


class Error(Exception):
    """The base of the others. It is raised itself when the system refuses, as on a full disk."""


class InvalidArgumentError(Error, ValueError):
    """A malformed value or an impossible combination of options."""


class NotFoundError(Error, LookupError):
    """No such device, profile, package or program."""


class BadInputError(Error, ValueError):
    """A file that cannot be read, or is not what it should be."""
