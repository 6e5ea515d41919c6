"""A bare ZeroMQ ipc round trip to another process, with msgpack and nothing else."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgpack
import zmq


@contextmanager
def round_trip() -> Iterator[Callable[[str], object]]:
    """Start the other end, and yield a function that sends it a text and waits for the reply."""
    with tempfile.TemporaryDirectory() as folder, zmq.Context() as context:
        endpoint = f"ipc://{folder}/echo"
        with context.socket(zmq.DEALER) as socket:
            socket.linger = 0
            socket.connect(endpoint)

            def ask(text: str) -> object:
                socket.send(msgpack.packb({"id": 1, "text": text}))
                return msgpack.unpackb(socket.recv())

            server = subprocess.Popen([sys.executable, "-m", __name__, endpoint])
            try:
                ask("ready?")
                yield ask
            finally:
                server.kill()
                server.wait()


if __name__ == "__main__":
    router = zmq.Context().socket(zmq.ROUTER)
    router.bind(sys.argv[1])
    while True:
        sender, frame = router.recv_multipart()
        router.send_multipart([sender, msgpack.packb({"id": msgpack.unpackb(frame)["id"]})])
