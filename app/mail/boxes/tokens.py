"""OAuth 2.0 access tokens. The user's own tools obtain them, and we only pass them on."""

import os
import shlex
import subprocess

from uptake.bus.errors import InputError
from uptake.mail.boxes.base import MailError

_COMMAND_S = 60.0


class Tokens:
    """The source of an account's tokens: a command that prints one, or else a fixed one."""

    def __init__(self, variable: str) -> None:
        """Read the environment's `variable`, and that name with _COMMAND after it."""
        self._variable = variable
        self.last = os.environ.get(variable, "").strip()
        try:
            self._command = shlex.split(os.environ.get(f"{variable}_COMMAND", ""))
        except ValueError as error:
            raise InputError(f"{variable}_COMMAND can't be split into words: {error}") from None

    def __bool__(self) -> bool:
        return bool(self._command or self.last)

    def fresh(self) -> str:
        """Give a token. The command is run each time, since a token lasts for about an hour."""
        if self._command:
            self.last = self._printed()
        if not (self.last.isascii() and self.last.isprintable() and len(self.last.split()) == 1):
            source = self._variable + "_COMMAND" * bool(self._command)
            raise MailError("no_token", f"{source} must give a token, and nothing else")
        return self.last

    def _printed(self) -> str:
        try:
            done = subprocess.run(
                self._command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=_COMMAND_S
            )
        except subprocess.TimeoutExpired:
            fault = f"it took more than {_COMMAND_S:.0f} s"
        except OSError as error:
            fault = f"{self._command[0]}: {error.strerror}"
        else:
            if done.returncode == 0:
                return done.stdout.decode(errors="replace").strip()
            fault = f"it ended with status {done.returncode}"
        raise MailError("no_token", f"{self._variable}_COMMAND gave no token: {fault}")
