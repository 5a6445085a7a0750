"""A service's address, and the keys that may be sent to it."""

import getpass
import os
import re
import sys
from urllib.parse import urlsplit

from torhid.errors import TorhidError

_SCHEMES = {"https": "https", "wss": "https", "http": "http", "ws": "http"}
# With any other character, such as a backslash, libraries disagree on which host is meant.
_HOST_AND_PORT = re.compile(r"[\w.:\[\]-]+")


def is_local(address: str) -> bool:
    """Whether an address is on this machine."""
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")


def origin(server: str) -> str:
    """Reduce an address, as people type or paste it, to scheme, host and port.

    >>> origin("Social.Example/explore"), origin("ws://localhost:4000")
    ('https://social.example', 'http://localhost:4000')
    """
    typed = str(server).strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        readable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and " " not in typed
    except ValueError:
        readable = False
    # The address is not repeated, since it may hold a password.
    if not readable or not _HOST_AND_PORT.fullmatch(parts.netloc):
        raise TorhidError("Write the server's address like https://social.example, with no name or password.")
    address = f"{_SCHEMES[parts.scheme]}://{parts.netloc.lower()}"
    if address.startswith("http:") and not is_local(address):
        raise TorhidError(f"{address} is not encrypted. Write its address with https://.")
    return address


class Keys:
    """The keys for one server. They are shown nowhere.

    Keys in the environment belong to `home`, which the variable `home_variable` can change. They go to no
    other machine, so that a mistyped or second server never receives them.
    """

    def __init__(self, server: str, home_variable: str, home: str | None) -> None:
        self._server, self._home_variable = server, home_variable
        named = os.environ.get(home_variable) or home
        self._at_home = is_local(server) or (named is not None and origin(named) == server)
        self.may_ask = True
        self._known: dict[str, str] = {}

    def has(self, variable: str) -> bool:
        """Whether this key can be had without asking."""
        return variable in self._known or (self._at_home and bool(os.environ.get(variable, "").strip()))

    def get(self, variable: str) -> str:
        """Return a key, asking for it at a hidden prompt if the environment has none for this server."""
        if variable not in self._known:
            key = os.environ[variable] if self.has(variable) else self._ask(variable)
            key = key.strip().strip("\"'").removeprefix("Bearer ")
            if not (key and key.isascii() and key.isprintable()):
                raise TorhidError(f"{variable} is empty or has characters that no key has. Copy it again.")
            self.remember(variable, key)
        return self._known[variable]

    def remember(self, name: str, key: str) -> str:
        """Add a key that the server gave out, so that it is hidden too."""
        self._known[name] = key
        return key

    def hide(self, message: str) -> str:
        """Take the keys out of a text from the server, which may echo them."""
        for key in self._known.copy().values():
            message = message.replace(key, "***")
        return message

    def _ask(self, variable: str) -> str:
        try:
            if self.may_ask and ("ipykernel" in sys.modules or sys.stdin.isatty()):
                return getpass.getpass(f"{variable} for {self._server} (hidden): ")
        except (EOFError, NotImplementedError):
            pass
        home = "" if self._at_home else f", and {self._home_variable} to that address if the key is for it"
        raise TorhidError(f"{self._server} needs a key. Set the environment variable {variable}{home}.")
