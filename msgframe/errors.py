"""The exceptions that msgframe raises."""


class MsgframeError(Exception):
    """Base of every error that msgframe raises on purpose."""


class UsageError(MsgframeError, ValueError):
    """An argument is not one of the valid choices."""


class SourceError(MsgframeError):
    """A log cannot be opened, or changed after it was read."""


class SourceNotFoundError(SourceError, FileNotFoundError):
    """A path, pattern or URL names no file."""


class RecordError(MsgframeError, ValueError):
    """A record cannot be read."""


class UnknownConversationError(MsgframeError, KeyError):
    """No conversation has the id."""

    def __str__(self) -> str:
        return str(self.args[0])


class StoreError(MsgframeError):
    """A store cannot be opened or updated."""
