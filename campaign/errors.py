"""What the product raises and warns about its input."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is fit to show without a traceback."""


class InputWarning(UserWarning):
    """Input that is valid, but probably not what was meant."""
