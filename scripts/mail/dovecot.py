"""A private Dovecot 2.3 on loopback, for the tests and the benchmark."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PASSWORD = 'pa55 "word'
PROGRAM = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")

MARKED = """
  mailbox Roskakori {
    special_use = \\Trash
    auto = create
  }
  mailbox "Lähetetyt viestit" {
    special_use = \\Sent
    auto = create
  }
"""
"""Folders with Finnish names, whose roles SPECIAL-USE declares."""

UNDER_INBOX = """
  prefix = INBOX.
  separator = .
  mailbox "Deleted Items" {
    auto = create
  }
  mailbox "Sent Items" {
    auto = create
  }
"""
"""Folders in a namespace under the inbox, whose roles only their names show."""

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
listen = 127.0.0.1
protocols = imap
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{root}/mail/%u
passdb {{
  driver = static
  args = password=%{{env:SECRET}} nodelay=y
}}
import_environment = $import_environment SECRET
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail/%u
}}
auth_mechanisms = plain xoauth2
namespace inbox {{
  inbox = yes
{folders}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
{more}
"""


@dataclass(frozen=True)
class Dovecot:
    """A running Dovecot. Anyone may log in, and has a Trash and a Sent but no Drafts."""

    port: int
    tls_port: int
    mail: Path
    owner: pwd.struct_passwd


def why_not() -> str | None:
    """Say why Dovecot can't be run here, if it can't."""
    if not PROGRAM:
        return "Dovecot isn't installed (Debian: dovecot-imapd)"
    version = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True).stdout
    return None if version.startswith("2.3") else f"this needs Dovecot 2.3, not {version.strip()}"


@contextmanager
def running(
    certificate: bytes | None = None, more: str = "", folders: str = MARKED, secret: str = PASSWORD
) -> Iterator[Dovecot]:
    """Run a server. With a PEM certificate and key, it offers TLS.

    `secret` is everyone's password, and everyone's XOAUTH2 token.
    """
    owner = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        (root / "mail").mkdir()
        os.chown(root / "mail", owner.pw_uid, owner.pw_gid)
        server = Dovecot(free_port(), free_port() if certificate else 0, root / "mail", owner)
        (root / "pem").write_bytes(certificate or b"")
        more += f"\nssl_cert = <{root}/pem\nssl_key = <{root}/pem" if certificate else "\nssl = no"
        group = grp.getgrgid(owner.pw_gid).gr_name
        config = _CONFIG.format(
            root=root, user=owner.pw_name, group=group, more=more, folders=folders, **vars(server)
        )
        (root / "conf").write_text(config, "utf-8")
        command = [str(PROGRAM), "-F", "-c", str(root / "conf")]
        with subprocess.Popen(command, env={**os.environ, "SECRET": secret}) as process:
            try:
                _wait_for(server.port, process)
                yield server
            finally:
                process.terminate()


def free_port() -> int:
    """Find a port on loopback that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(port: int, process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    raise RuntimeError("Dovecot did not start")
