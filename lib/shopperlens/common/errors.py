"""The one error that a user can mend."""


class InputError(ValueError):
    """Something is wrong with the data or a setting. The message names the cause and the remedy."""
