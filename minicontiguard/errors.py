"""The one exception that the command line prints without a traceback."""


class UserError(Exception):
    """Something the user can mend. The message is one line that names the cause and the mend."""
