import math
import os
import signal
import threading
from contextlib import contextmanager
from time import monotonic

import pytest
import zmq

from tests.waiting import running, until
from uptake.bus.actor import QUEUE_LIMIT, StageActor
from uptake.bus.costs import Costs
from uptake.bus.errors import BusError
from uptake.bus.events import Reporter
from uptake.bus.hub import Hub
from uptake.bus.link import Ticket
from uptake.bus.messages import Heartbeat, Reply, Request, Stop, decode, encode
from uptake.bus.pipeline import StageSpec
from uptake.bus.routes import ActorSpec
from uptake.bus.supervisor import Supervisor
from uptake.bus.values import Utterance
from uptake.bus.waiting import ThreadWaiter

ECHO = StageSpec("echo", "tests.faulty:echo", history=2)
PLACES = ["inline", "thread", "process"]


class Bus:
    def __init__(self, actors, patience):
        self.hub = Hub(actors, Reporter())
        self.hub.want(stage.name for actor in actors for stage in actor.stages)
        self.supervisor = Supervisor(self.hub, patience, strict=True)
        self.waiter = ThreadWaiter(self.hub)

    def send(self, text, agents=("echo",), history=(), seconds=30):
        ticket = Ticket(self.waiter.wake)
        self.hub.ask(ticket, agents, Utterance(text), history, monotonic() + seconds)
        return ticket

    def ask(self, text, agents=("echo",), **options):
        ticket, outcomes = self.send(text, agents, **options), []
        while len(outcomes) < len(agents):
            self.waiter.wait(ticket, monotonic() + 60)
            assert ticket.outcomes
            outcomes += ticket.take()
        return {agent: vote and vote.scores for agent, vote in outcomes}

    def health(self):
        return self.supervisor.health()["echo"]


@contextmanager
def bus(*actors, patience=60):
    made = Bus(actors, patience)
    try:
        made.supervisor.wait_for_start()
        yield made
    finally:
        made.supervisor.close()


@pytest.mark.parametrize("place", PLACES)
def test_a_stage_answers_with_only_the_history_that_it_reads(place):
    with bus(ActorSpec(place, (ECHO,))) as b:
        assert b.ask("hi", history=(Utterance("x"),) * 5) == {"echo": b"hi/2"}


@pytest.mark.parametrize("first", PLACES)
@pytest.mark.parametrize("second", PLACES)
def test_an_annotation_travels_between_actors(first, second):
    shout = StageSpec("shout", "tests.faulty:shout")
    near, far = (StageSpec(name, "tests.faulty:echo", after="shout") for name in ("near", "far"))
    with bus(ActorSpec(first, (shout, near)), ActorSpec(second, (far, ECHO))) as b:
        assert b.ask("hi", ("near", "far", "echo")) == {
            "near": b"HI/0",
            "far": b"HI/0",
            "echo": b"hi/0",
        }


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("fault", ["!raising", "!exiting"])
def test_a_stage_that_raises_costs_one_vote_and_is_named_once(place, fault, caplog):
    with bus(ActorSpec(place, (ECHO,))) as b:
        assert [b.ask(fault), b.ask(fault), b.ask("ok")] == [
            {"echo": None},
            {"echo": None},
            {"echo": b"ok/0"},
        ]
    assert caplog.text.count("echo failed") == 1


@pytest.mark.parametrize("fault", ["!crashing", "!hung", "!spinning", "!hogging"])
def test_a_dead_or_hung_worker_is_replaced(fault):
    with bus(ActorSpec("process", (ECHO,)), patience=1.5) as b:
        pid = b.health().pid
        assert b.ask(fault, seconds=0.5) == {"echo": None}
        until(lambda: b.health().ready and b.health().restarts)
        assert not running(pid)
        assert b.ask("back") == {"echo": b"back/0"}


def test_a_stopped_worker_is_found_out_by_its_missing_heartbeats():
    with bus(ActorSpec("process", (ECHO,)), patience=1.5) as b:
        pid = b.health().pid
        os.kill(pid, signal.SIGSTOP)
        until(lambda: b.health().ready and b.health().restarts)
        assert not running(pid)


def test_a_full_queue_refuses_at_once():
    with bus(ActorSpec("process", (ECHO,))) as b:
        waiting = [b.send("!hung") for _ in range(QUEUE_LIMIT)]
        assert not any(ticket.outcomes for ticket in waiting)
        assert b.send("one too many").outcomes == [("echo", None)]
        assert b.hub.eta(Utterance("x"), (), "echo") == math.inf
    assert all(ticket.outcomes == [("echo", None)] for ticket in waiting)


@pytest.mark.parametrize(
    ("place", "factory", "cause"),
    [
        ("thread", "unloadable", "bad could not start: ImportError: no such library"),
        ("process", "unloadable", "bad could not start: ImportError: no such library"),
        ("process", "stillborn", "bad died"),
    ],
)
def test_an_actor_that_cannot_start_is_named_and_leaves_nothing(place, factory, cause):
    before = set(threading.enumerate())
    bad = ActorSpec(place, (StageSpec("bad", f"tests.faulty:{factory}"),))
    with pytest.raises(BusError, match=cause), bus(ActorSpec("thread", (ECHO,)), bad):
        pass
    until(lambda: set(threading.enumerate()) <= before)


def test_an_actor_drops_a_request_that_expired_in_the_queue():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        router.bind("inproc://test")
        actor = StageActor.start(context, "inproc://test", b"a", [ECHO])

        def exchange(age):
            request = Request(1, ("echo",), Utterance("x"), (), 50.0, monotonic() - age)
            router.send_multipart([b"a", encode(request)])
            return until(lambda: isinstance(m := decode(router.recv_multipart()[1]), Reply) and m)

        assert decode(router.recv_multipart()[1]) == Heartbeat()
        assert exchange(age=1000).votes  # the first only shows how the clocks differ
        assert not exchange(age=1100).votes
        router.send_multipart([b"a", encode(Stop())])
        assert actor.actor_stopped.wait(30)


def test_costs_count_only_what_is_uncached_and_forget_a_bad_spell():
    costs, old, new = Costs(), Utterance("said before"), Utterance("something new")
    costs.sent([old])
    assert costs.uncached([old]) == 0 < costs.uncached([new]) == costs.uncached([old, new])
    for _ in range(7):
        costs.observe(100, 1.0, now=0.0)
    assert costs.expect(100, now=1.0) == pytest.approx(1.0)
    assert costs.expect(0, now=1.0) < 0.001
    assert costs.expect(100, now=60.0) < 0.01
