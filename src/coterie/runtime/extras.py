"""Libraries that only an extra installs."""

import importlib
from types import ModuleType


class MissingExtraError(ImportError):
    """A feature needs a library that is not installed. The message gives the command."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, which `extra` installs. `purpose` completes "… needs matplotlib"."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise  # it is installed but broken, and the extra would not mend that
        raise MissingExtraError(
            f'{purpose} needs {package}; install it with: pip install "coterie[{extra}]"',
            name=package,
        ) from None
