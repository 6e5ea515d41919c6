from typing import get_args

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uptake.bus import messages
from uptake.bus.errors import BusError
from uptake.bus.events import StageFailed
from uptake.bus.messages import Failure, Heartbeat, Reply, Request, Stop, Warm, decode, encode
from uptake.bus.values import Hypothesis, RawVote, Token, Utterance

SAID = Utterance(
    "hyvä", "a", nbest=(Hypothesis("hyvä", 0.5),), parse=(Token("a", "a", "X", "", 0, "root"),)
)
SAMPLES = [
    Request(1, ("tbl",), SAID, (SAID,), 0.02, 5.0, ("parser",)),
    Warm(2, (SAID,)),
    Reply(
        3,
        {"tbl": RawVote(b"\0\1", {"to": "bo"}, {"answer": {"yes": 1.0}})},
        {"parser": (SAID, ())},
        (StageFailed("tree", "broke"),),
    ),
    Heartbeat(),
    Failure("why"),
    Stop(),
]


def test_every_message_survives_the_wire():
    assert {type(sample) for sample in SAMPLES} == set(get_args(messages.Message))
    assert [decode(encode(sample)) for sample in SAMPLES] == SAMPLES


def test_the_wire_is_plain_msgpack_and_ignores_unknown_fields():
    assert msgpack.unpackb(encode(Failure("why"))) == [1, {"type": "failure", "reason": "why"}]
    assert decode(msgpack.packb([1, {"type": "reply", "id": 7, "later": 1}])) == Reply(7)


def test_another_version_is_named():
    with pytest.raises(BusError, match="version 2"):
        decode(msgpack.packb([2, {"type": "stop"}]))


def test_a_field_of_the_wrong_type_is_named():
    with pytest.raises(BusError, match="id"):
        decode(msgpack.packb([1, {"type": "reply", "id": "seven"}]))


@given(st.sampled_from(SAMPLES), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_frame_is_a_message_or_a_bus_error(sample, place, noise):
    frame = encode(sample)
    try:
        outcome = decode(frame[:place] + noise + frame[place + 1 :])
    except BusError as error:
        outcome = error
    assert isinstance(outcome, messages.Message | BusError)


@pytest.mark.parametrize("header", [b"\xdd\x00\x01\x00\x00", b"\xdf\x00\x01\x00\x00"])
def test_a_list_or_map_past_the_limit_is_refused_by_its_header(header):
    with pytest.raises(BusError, match="exceeds max_"):
        decode(header + bytes(2**18))


def test_a_frame_past_the_limit_is_refused():
    with pytest.raises(BusError, match="the limit is"):
        decode(encode(Failure("x" * messages.MAX_FRAME_BYTES)))
