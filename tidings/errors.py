"""Errors that are the user's to act on."""


class TidingsError(Exception):
    """Its message is one line that names the cause and the remedy; the command line prints it with no traceback."""


class BadEventError(TidingsError):
    """An event that breaks its schema or a limit. The message names the field."""


class UnavailableError(TidingsError):
    """Kafka or Redis cannot serve us now; the same call may succeed later."""


class SettingsConflictError(TidingsError):
    """A process was given another value than the deployment's."""
