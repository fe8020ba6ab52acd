"""The error that every package raises for input that its author can correct."""


class InputError(Exception):
    """Bad usage or input. The message names the cause and the fix, and is shown as it is."""
