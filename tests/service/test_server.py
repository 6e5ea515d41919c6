import json
import shutil
import stat
import subprocess
from collections import Counter
from pathlib import Path

import msgpack
import pytest
import zmq

import uptake
from tests.serving import UPTAKE, process, server_process, serving
from tests.waiting import until
from uptake.service import access, protocol

ROOT = Path(__file__).parents[2]
HELLO = {"utterance": {"text": "hello"}, "time_left": 20}


def votes(client, text="where is it"):
    decision = client.dialogue().tag(text, deadline_ms=20_000)
    return {vote.agent: vote.act for vote in decision.votes}


def replicas(client):
    (report,) = client.status(20).values()
    return {name: agent.replicas for name, agent in report.agents.items()}


@pytest.mark.parametrize(
    ("frames", "problem"),
    [
        ([b"\xc1garbage"], "unreadable"),
        ([b""], "unreadable"),
        ([b"", msgpack.packb([1, {"type": "hello"}])], "one frame"),
        ([msgpack.packb([2, {"type": "hello"}])], "version 2"),
        ([msgpack.packb([1, {"type": "shutdown"}])], "shutdown"),
        ([msgpack.packb([1, {"type": "tag", "id": 1, "utterance": {"text": "x" * 5001}}])], "5000"),
        (
            [msgpack.packb([1, {"type": "tag", "id": 1, **HELLO, "history": [{"text": "x"}] * 9}])],
            "<= 8",
        ),
        (
            [msgpack.packb([1, {"type": "tag", "id": 1, **HELLO, "time_left": float("nan")}])],
            "time_left",
        ),
        (
            [msgpack.packb([1, {"type": "tag", "id": 1, **HELLO, "thresholds": {"floor": 7}}])],
            "threshold",
        ),
        (
            [
                msgpack.packb(
                    [
                        1,
                        {
                            "type": "tag",
                            "id": 1,
                            "time_left": 20,
                            "utterance": {"text": "", "nbest": [{"text": "a", "score": -1}]},
                        },
                    ]
                )
            ],
            "score",
        ),
        ([msgpack.packb([1, {"type": "join", "name": "compact"}])], "itself"),
        ([msgpack.packb([1, {"type": "join", "name": "neural", "model": "other"}])], "own model"),
    ],
)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(server, peer, frames, problem):
    (bad := peer()).socket.send_multipart(frames)
    assert problem in bad.receive()["message"]
    assert bad.ask("tag", id=2, **HELLO, unknown_field=1)["act"] == "greeting"


def test_an_oversize_frame_ends_only_its_own_connection(server, peer):
    bad = peer()
    with bad.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        bad.socket.send(bytes(protocol.MAX_FRAME_BYTES + 1))
        assert monitor.poll(20_000)
        bad.socket.disable_monitor()
    assert peer().ask("tag", id=1, **HELLO)["act"] == "greeting"


def test_a_client_that_floods_and_never_reads_holds_up_nobody(server, peer):
    deaf, other = peer(sndhwm=0, rcvhwm=1), peer()
    for number in range(30_000):
        deaf.send("tag", id=number, **HELLO)
    assert [other.ask("tag", id=n, **HELLO)["type"] for n in range(50)] == ["decision"] * 50


def test_under_a_burst_slow_agents_are_shed_first_then_requests_are_refused(address, peer):
    with serving(address, policy="all"):
        agent, client = peer(), peer(sndhwm=0, rcvhwm=0)
        agent.send("join", name="slow")
        agent.ask("hello")
        for number in range(4000):
            client.send("tag", id=number, utterance={"text": f"line {number} " * 30}, time_left=0.2)
        replies = [client.receive() for _ in range(4000)]
        outcomes = Counter(reply.get("reason") or reply["code"] for reply in replies)
        assert sorted(reply["id"] for reply in replies) == list(range(4000))
        assert outcomes["overloaded"]
        assert outcomes["no_time"] > outcomes["deadline"]
        assert (
            client.ask("tag", id=0, utterance={"text": "hello"}, time_left=0.5)["act"] == "greeting"
        )


def test_agents_join_replicate_and_leave(server, address, tmp_path):
    (tmp_path / "mine.py").write_text("def asks(utterance, history):\n    return {'suggestion': 1}")
    command = UPTAKE, "agent", f"{tmp_path / 'mine.py'}:asks", "--address", address
    with uptake.connect(address) as client, process(*command) as first, process(*command) as second:
        until(lambda: replicas(client).get("asks") == 2)
        assert votes(client)["asks"] == "suggestion"
        assert client.dialogue().tag("hello", deadline_ms=20_000).act == "greeting"  # not pooled
        first.terminate()
        assert first.wait() == 0
        until(lambda: replicas(client)["asks"] == 1)
        assert "asks" in votes(client)
        second.kill()
        until(lambda: "asks" not in replicas(client))


def test_one_of_the_models_agents_joins_and_is_pooled(server, address):
    text = "i suppose that could be so"
    with (
        uptake.connect(address) as client,
        process(UPTAKE, "agent", "neural", "--address", address),
    ):
        until(lambda: "neural" in replicas(client))
        served = client.dialogue().tag(text, deadline_ms=20_000)
    tagger = uptake.BatchTagger(agents=["tbl", "compact", "neural"], policy="all")
    (own,) = tagger.tag([("", uptake.Utterance(text, "user"))])
    assert served.confidence == pytest.approx(own.confidence, abs=1e-4)
    assert served.floor_probability == pytest.approx(own.floor_probability)
    assert [each.text for each in served.segments] == [each.text for each in own.segments]


def test_a_nonsense_vote_is_missed_and_named(server, peer):
    agent, client = peer(), peer()
    agent.send("join", name="odd")
    agent.ask("hello")
    client.send("tag", id=1, **HELLO)
    assert (
        "'dance'"
        in agent.ask("vote", id=agent.receive()["id"], probabilities={"dance": 1})["message"]
    )
    assert client.receive()["missed"] == ["odd"]
    assert client.ask("status")["agents"]["odd"]["missed"] == 1


@pytest.mark.parametrize("share_text", [False, True])
def test_observers_see_decisions_and_the_words_only_if_shared(address, peer, share_text, capfd):
    with serving(address, "mail-en", agents=None, share_text=share_text):
        observer = peer()
        observer.send("subscribe")
        observer.ask("hello")
        peer().ask("tag", id=1, utterance={"text": "read the one from zebedee"}, time_left=20)
        event = observer.receive()
    assert event["decision"]["act"] == "read"
    assert ("zebedee" in str(event)) == share_text
    assert "zebedee" not in "".join(capfd.readouterr())


def test_the_status_and_watch_commands(server, address, peer):
    with process(UPTAKE, "watch", "--address", address) as watch:
        client = peer()
        until(
            lambda: client.ask("tag", id=1, **HELLO) and zmq.select([watch.stdout], [], [], 0.1)[0]
        )
        assert json.loads(watch.stdout.readline())["decision"]["act"] == "greeting"
    assert "compact" in subprocess.check_output([UPTAKE, "status", "--address", address], text=True)


def test_by_default_only_this_user_can_connect(address, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path(address[6:]).parent))
    with serving(None) as server, uptake.connect() as client:
        path = Path(server.address[6:])
        assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]
        assert votes(client)
        with pytest.raises(uptake.BusError, match="in use"):
            uptake.Server()
    assert not path.exists()


def test_an_unsafe_address_is_refused(address):
    for open_to_others in ("tcp://127.0.0.1:*", "ipc://@uptake"):
        with pytest.raises(uptake.InputError, match="needs keys"):
            uptake.Server(address=open_to_others)
    (path := Path(address[6:])).write_text("precious")
    with pytest.raises(uptake.BusError, match="in use"):
        uptake.Server(address=address)
    assert path.read_text() == "precious"
    path.parent.chmod(0o777)
    with pytest.raises(uptake.BusError, match="other users can write"):
        uptake.connect(address)


def test_curve_admits_only_the_allowed_keys(tmp_path, peer):
    server_keys, alice = access.make_keys(tmp_path, "alice")
    with serving("tcp://127.0.0.1:*", keys=server_keys) as server:
        bob = access.make_keys(tmp_path, "bob")[1]  # while the server runs
        for keys in (alice, bob):
            with uptake.connect(server.address, keys=keys, timeout_s=20) as client:
                assert votes(client)
        (server_keys / "allowed" / "bob.key").unlink()
        with pytest.raises(uptake.BusError, match="check the keys"):
            uptake.connect(server.address, keys=bob, timeout_s=0.3)
        with pytest.raises(zmq.Again):
            peer(server.address, rcvtimeo=300, sndtimeo=300).ask("hello")
    assert stat.S_IMODE((alice / "client.key_secret").stat().st_mode) == 0o600


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "examples/node/node_modules").is_dir()),
    reason="this needs Node.js, and `npm install` in examples/node",
)
def test_the_node_client_and_agent(tmp_path):
    server_keys, keys = access.make_keys(tmp_path, "node")
    with server_process("tcp://127.0.0.1:*", "--keys", server_keys, "--policy", "all") as server:
        agent, client = (
            ("node", ROOT / f"examples/node/{n}.js", server.address, keys)
            for n in ("agent", "client")
        )
        with process(*agent), uptake.connect(server.address, keys=keys) as own:
            until(lambda: "wh-words" in replicas(own))
            assert votes(own)["wh-words"] == "open_question"
            lines = "system: Shall I delete it?\nyeah\nsystem: It is in the trash now.\nyeah\n"
            printed = subprocess.check_output(client, input=lines, text=True).splitlines()
    assert [(d["act"], d["takes_floor"]) for d in map(json.loads, printed)] == [
        ("accept", True),
        ("backchannel", False),
    ]


def test_removing_a_key_ends_its_open_connections_and_no_others(tmp_path, peer):
    server_keys, alice = access.make_keys(tmp_path, "alice")
    bob = access.make_keys(tmp_path, "bob")[1]
    with (
        serving("tcp://127.0.0.1:*", keys=server_keys) as server,
        uptake.connect(server.address, keys=alice, timeout_s=20) as kept,
        zmq.Context() as context,
        access.dial(context, server.address, bob) as removed,
        access.dial(context, server.address, bob) as observer,
    ):
        for socket, name in ((removed, "hello"), (observer, "subscribe"), (observer, "hello")):
            socket.send(msgpack.packb([1, {"type": name}]))
        assert all(socket.recv() for socket in (removed, observer))
        (server_keys / "allowed" / "bob.key").unlink()
        with removed.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
            removed.send(msgpack.packb([1, {"type": "tag", "id": 1, **HELLO}]))
            assert monitor.poll(20_000)
            removed.disable_monitor()
        assert votes(kept)
        assert not any(socket.poll(100) for socket in (removed, observer))


def test_a_server_leaves_the_socket_of_the_one_that_replaced_it(address):
    with uptake.Server(address=address, agents=["tbl"]) as first:
        Path(address[6:]).unlink()
        with serving(address):
            first.close()
            with uptake.connect(address) as client:
                assert votes(client)


def test_nbest_lists_on_the_wire_are_read_as_they_are_in_python(server, peer):
    def ask(key):
        nbest = [{"text": "yes", key: 0.1}, {"text": "no", key: 0.9}]
        history = [{"text": "", "speaker": "a", "nbest": [{"text": "Shall I delete it?"}]}]
        utterance = {"text": "", "speaker": "b", "nbest": nbest}
        return peer().ask("tag", id=1, utterance=utterance, history=history, time_left=20)

    assert ask("confidence")["tags"][0] == "yes_no_question"
    assert ask("confidence")["act"] == ask("score")["act"] == "reject"
    assert (ask("weight")["code"], ask("weight")["id"]) == ("invalid", 1)


def test_a_call_may_name_its_policy(server):
    with uptake.connect(server.address) as client:
        decision = client.dialogue().tag("hello", deadline_ms=20_000, policy="first")
    assert (decision.reason, len(decision.votes)) == ("first", 1)


def test_a_remote_agents_further_distributions_travel_with_its_vote(address, peer):
    events = []
    with serving(address, policy="all", on_event=events.append):
        agent, client = peer(), peer()
        agent.send("join", name="ending")
        agent.ask("hello")
        client.send("tag", id=1, **HELLO)
        vote = {
            "probabilities": {"greeting": 1},
            "distributions": {"finished": {"yes": 1, "no": 3}},
        }
        agent.send("vote", id=agent.receive()["id"], **vote)
        client.receive()
    assert events[-1].vote.distributions == {"finished": {"yes": 0.25, "no": 0.75}}
