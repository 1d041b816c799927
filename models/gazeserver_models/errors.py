"""The one kind of failure in this package that is the user's to fix."""


class ModelError(Exception):
    """A model file, a checkpoint or the training data cannot be used. The text names the cause."""
