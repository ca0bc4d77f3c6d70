"""How a campaign can end without a result, other than through bad input."""


class RunError(RuntimeError):
    """The campaign failed. The message names the cause and is fit to show without a traceback."""


class Stopped(RunError):
    """The campaign stopped early. Finished work is kept, and the same call continues from it."""
