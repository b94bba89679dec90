"""The error that users are meant to read."""


class SproutwatchError(Exception):
    """A problem that the user can mend. Its message is one line that names the cause."""
