"""Errors that a user can act on. Commands print their message and no traceback."""


class UserError(Exception):
    """Bad usage or configuration. The message names the cause and the mend."""


class Unavailable(Exception):
    """Something that Baremo depends on did not do its part. Trying again may work."""
