"""The errors that users see."""


class RejoinderError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""


class OutageError(RejoinderError):
    """A service did not answer. The same call may succeed later."""


class OtherSecretError(RejoinderError):
    """Authors were pseudonymised with a secret that is not the store's."""


class ModelChangedError(OutageError):
    """Another process has moved the store to another model. Posts can still be recorded."""
