"""The error that every package raises for input that its author can correct."""


class InputError(Exception):
    """Bad usage or input. The message names the cause and the fix, and is shown as it is."""


class ChecklistError(InputError):
    """A checklist that cannot be loaded. The message begins with the file, the line and the key."""
