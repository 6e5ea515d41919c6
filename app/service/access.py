"""Control who may reach a server: this user, through a socket file, or holders of CURVE keys."""

import os
import re
import socket as sockets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import zmq
import zmq.auth

from uptake.bus.errors import BusError, InputError
from uptake.bus.sockets import Socket
from uptake.bus.system import require_unix, socket_folder
from uptake.service.protocol import MAX_FRAME_BYTES

Keys = str | Path | None


def default_address() -> str:
    """Give the address of this user's own server."""
    require_unix()
    runtime = socket_folder(os.environ.get("XDG_RUNTIME_DIR"))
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


class AllowedKeys:
    """The clients' public keys in a server's folder. Adding or removing one needs no restart."""

    def __init__(self, server_folder: Path) -> None:
        self.server_folder = server_folder
        self._found: dict[str, tuple[Path, tuple[int, int] | None]] = {}

    def has(self, key: str) -> bool:
        """Say whether a key is allowed now. For one that still is, that costs one `stat`."""
        if (found := self._found.get(key)) and _version(found[0]) == found[1]:
            return True
        for path in (self.server_folder / "allowed").glob("*.key"):
            with suppress(InputError):
                version = _version(path)
                if version and _key(path.parent, path.name)[0] == key.encode():
                    self._found[key] = path, version
                    return True
        return False

    def callback(self, _: str, key: bytes) -> bool:
        """Say whether to admit a new connection. pyzmq's authenticator calls this."""
        return self.has(key.decode())


@contextmanager
def listening(socket: Socket, address: str, allowed: AllowedKeys | None) -> Iterator[str]:
    """Bind a server's socket, and give the address that it got."""
    path = _socket_file(address, bool(allowed))
    with _authenticating(socket, allowed) if allowed else nullcontext():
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
        own = path and _version(path)
        try:
            yield socket.getsockopt_string(zmq.LAST_ENDPOINT)
        finally:
            if path and _version(path) == own:  # otherwise it is another server's by now
                path.unlink(missing_ok=True)


def disconnect(router: Socket, frame: zmq.Frame) -> None:
    """End the connection that a frame came by. ZeroMQ has no call for that, but the system has."""
    endpoint = router.getsockopt_string(zmq.LAST_ENDPOINT)
    with suppress(OSError, zmq.ZMQError):
        descriptor = os.dup(int(frame.get(zmq.SRCFD)))
        try:
            connection = sockets.socket(fileno=descriptor)
        except OSError:
            os.close(descriptor)
            raise
        with connection:
            # The peer may have left, and its descriptor be some other socket's by now.
            name = connection.getsockname()
            if endpoint.endswith(f":{name[1]}" if isinstance(name, tuple) else f"://{name!s}"):
                connection.shutdown(sockets.SHUT_RDWR)


def dial(context: zmq.Context[Socket], address: str, keys: Keys) -> Socket:
    """Make a socket that connects to a server. Sending fails at once while it isn't connected."""
    path = _socket_file(address, bool(keys))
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


def _socket_file(address: str, keys: bool) -> Path | None:
    """Check an address, and give its socket file if it has one."""
    require_unix()
    scheme, _, place = address.partition("://")
    if scheme not in ("ipc", "tcp") or not place:
        raise InputError(f"{address!r} is no address; write ipc://PATH or tcp://HOST:PORT")
    if scheme == "ipc" and place[0] not in "@*":
        if len(os.fsencode(place)) > zmq.IPC_PATH_MAX_LEN:
            raise InputError(
                f"a socket's path holds {zmq.IPC_PATH_MAX_LEN} bytes, and {place} has more; "
                "choose a shorter one"
            )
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


def _version(path: Path) -> tuple[int, int] | None:
    """Give what changes when a file is replaced or rewritten, or None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


@contextmanager
def _authenticating(socket: Socket, allowed: AllowedKeys) -> Iterator[None]:
    from zmq.auth.thread import ThreadAuthenticator

    socket.curve_publickey, socket.curve_secretkey = _key(
        allowed.server_folder, "server.key_secret"
    )
    socket.curve_server = True
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.start()
    try:
        authenticator.configure_curve_callback(credentials_provider=allowed)
        yield
    finally:
        socket.close()  # first, since CURVE without an authenticator admits anyone
        authenticator.stop()
