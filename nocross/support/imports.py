"""The user's own code, named as `module:attr` on the command line.

Importing runs code, so only typed options come here, and never text that was read from a file.
"""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from nocross.support.errors import NocrossError

_DOTTED_NAME = r"(?!\d)\w+(?:\.(?!\d)\w+)*"


def is_import_name(text: str) -> bool:
    """Tell whether the text has the form `module:attr`."""
    return bool(re.fullmatch(f"{_DOTTED_NAME}:{_DOTTED_NAME}", text))


def import_named(text: str) -> Any:
    """Import what `module:attr` names. As with `python -m`, the working folder comes first."""
    if not is_import_name(text):
        raise NocrossError(f"{text!r} should be module:attr, as in mine:thing for mine.py")
    working_folder = str(Path.cwd())
    if working_folder not in sys.path:
        sys.path.insert(0, working_folder)
    try:
        return pkgutil.resolve_name(text.replace(".py:", ":"))
    except Exception as error:  # a module can raise anything
        raise NocrossError(f"cannot import {text}: {type(error).__name__}: {error}") from error
