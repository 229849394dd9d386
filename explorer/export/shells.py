"""How a command is written for the shell of this machine."""

import os
import re
import shlex
from collections.abc import Callable
from typing import NamedTuple


class Shell(NamedTuple):
    title: str
    quote: Callable[[str], str]
    continued: str  #: ends a line that goes on
    write_lines: str  #: a command that writes {words} to {file}, one a line


def _powershell_word(text: str) -> str:
    """PowerShell takes curly quotes for straight ones."""
    if re.fullmatch(r"\w[\w.%=-]*", text):
        return text
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


POSIX = Shell("Shell", shlex.quote, "\\", "printf '%s\\n' {words} > {file}")
POWERSHELL = Shell("PowerShell", _powershell_word, "`", "Write-Output {words} | Set-Content {file}")
SHELL = POWERSHELL if os.name == "nt" else POSIX
