"""Who may reach a server: this user, through a socket file, or holders of allowed CURVE keys."""

import os
import re
import socket as sockets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import zmq
import zmq.auth

from uptake.bus.errors import BusError, InputError
from uptake.bus.waiting import require_unix
from uptake.service.protocol import MAX_FRAME_BYTES

Socket = zmq.Socket[bytes]
Keys = str | Path | None


def default_address() -> str:
    """Give this user's own address."""
    require_unix()
    runtime = os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()
    return f"ipc://{runtime}/uptake-{os.getuid()}/bus"


def make_keys(folder: Path, client: str) -> tuple[Path, Path]:
    """Make a client's keys, and the server's if it has none. Gives the folder for each side."""
    server, own = folder / "server", folder / client
    if not re.fullmatch(r"\w[\w.-]*", client) or own.exists() or own == server:
        raise InputError(f"the client {client!r} has keys already, or that is no name for a folder")
    try:
        for each in (server, server / "allowed", own):
            each.mkdir(0o700, parents=True, exist_ok=True)
        if not (server / "server.key_secret").exists():
            zmq.auth.create_certificates(server, "server")
        for secret in (
            server / "server.key_secret",
            zmq.auth.create_certificates(own, "client")[1],
        ):
            Path(secret).chmod(0o600)
        (own / "server.key").write_bytes((server / "server.key").read_bytes())
        (server / "allowed" / f"{client}.key").write_bytes((own / "client.key").read_bytes())
    except OSError as error:
        raise InputError(f"can't write keys to {folder}: {error.strerror}") from None
    return server, own


@contextmanager
def listening(socket: Socket, address: str, keys: Keys) -> Iterator[str]:
    """Bind a server's socket, and give the address that it got."""
    path = _socket_file(address, keys)
    with _authenticating(socket, Path(keys)) if keys else nullcontext():
        try:
            if path:
                _prepare(path)
            mask = os.umask(0o177)  # or the socket file would be open to all
            try:
                socket.bind(address)
            finally:
                os.umask(mask)
        except (OSError, zmq.ZMQError) as error:
            raise BusError(f"can't listen at {address}: {error.strerror}") from None
        try:
            yield socket.getsockopt_string(zmq.LAST_ENDPOINT)
        finally:
            if path:
                path.unlink(missing_ok=True)


def dial(context: zmq.Context[Socket], address: str, keys: Keys) -> Socket:
    """Make a socket that connects to a server. Sending fails at once while it isn't connected."""
    path = _socket_file(address, keys)
    if path and not keys:
        _check_private(path)
    pairs = [_key(Path(keys), name) for name in ("client.key_secret", "server.key")] if keys else []
    socket = context.socket(zmq.DEALER)
    socket.linger, socket.immediate, socket.maxmsgsize = 0, True, MAX_FRAME_BYTES
    if pairs:
        (socket.curve_publickey, socket.curve_secretkey), (socket.curve_serverkey, _) = pairs
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        socket.close()
        raise InputError(f"can't connect to {address}: {error.strerror}") from None
    return socket


def _socket_file(address: str, keys: Keys) -> Path | None:
    require_unix()
    scheme, _, place = address.partition("://")
    if scheme not in ("ipc", "tcp") or not place:
        raise InputError(f"{address!r} is no address; write ipc://PATH or tcp://HOST:PORT")
    if scheme == "ipc" and place[0] not in "@*":
        return Path(place)
    if not keys:
        raise InputError(
            f"other users could reach {address}, so it needs keys; make them with `uptake keys`"
        )
    return None


def _prepare(path: Path) -> None:
    """Make the folder. Binding deletes whatever is at the path, so that must be a dead socket."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    _check_private(path)
    if path.exists():
        with sockets.socket(sockets.AF_UNIX) as probe:
            if not path.is_socket() or probe.connect_ex(str(path)) == 0:
                raise BusError(f"{path} is in use; choose another address")


def _check_private(path: Path) -> None:
    """Refuse a place where another user could have put a socket of their own."""
    for each in (path, path.parent):
        with suppress(FileNotFoundError):
            status = each.stat()
            shared = each == path.parent and status.st_mode & 0o022
            if shared or status.st_uid != os.getuid():
                raise BusError(f"other users can write to {each}; use a folder of your own")
    path.parent.mkdir(0o700, parents=True, exist_ok=True)


def _key(folder: Path, name: str) -> tuple[bytes, bytes]:
    try:
        public, secret = zmq.auth.load_certificate(folder / name)
    except (OSError, ValueError):
        raise InputError(f"{folder} has no usable {name}; `uptake keys` makes one") from None
    return public, secret or b""


class _Allowed:
    """Reads the folder at each connection, so that adding or removing a key needs no restart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def callback(self, _: str, key: bytes) -> bool:
        for path in self._folder.glob("*.key"):
            with suppress(InputError):
                if _key(self._folder, path.name)[0] == key:
                    return True
        return False


@contextmanager
def _authenticating(socket: Socket, folder: Path) -> Iterator[None]:
    from zmq.auth.thread import ThreadAuthenticator

    socket.curve_publickey, socket.curve_secretkey = _key(folder, "server.key_secret")
    socket.curve_server = True
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.start()
    try:
        authenticator.configure_curve_callback(credentials_provider=_Allowed(folder / "allowed"))
        yield
    finally:
        socket.close()  # first, since CURVE without an authenticator admits anyone
        authenticator.stop()
