class InputError(ValueError):
    """Something the user can mend. The message names the cause and is shown to them as it is."""
