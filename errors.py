"""The errors that attendb raises on purpose. Each says what is wrong, where, and what to do."""


class AttendbError(Exception):
    """A failure that the command line prints without a traceback."""

    exit_status = 1


class InputError(AttendbError):
    """A file, query or argument that cannot be used as it is."""

    exit_status = 2


class StudyError(InputError):
    """A study file, or a setting in it, that cannot be used as it is."""


class NewerWarehouseError(InputError):
    """A warehouse that a later release of attendb wrote."""


class WarehouseBusyError(AttendbError):
    """Another process held the warehouse for longer than we were told to wait."""

    exit_status = 3
