"""The same model's fast agents behind FastAPI, as most people would serve them."""

import gc

from fastapi import FastAPI
from pydantic import BaseModel

import uptake
from uptake.agents.model.lineup import Lineup
from uptake.bus.events import Reporter
from uptake.recognition import catalogue
from uptake.recognition.engine import Call, Engine
from uptake.recognition.transport import DirectTransport

app = FastAPI()
engine = Engine(Lineup(catalogue.find("conversation"), ["tbl", "compact"]), Reporter(), clock=float)
transport = DirectTransport(engine.inline)
gc.freeze()


class Turn(BaseModel):
    """An utterance."""

    text: str
    speaker: str = ""
    act: str | None = None


class Request(BaseModel):
    """What a request to `uptake serve` holds."""

    utterance: Turn
    history: list[Turn] = []


class Answer(BaseModel):
    """The main part of a decision."""

    act: str
    confidence: float
    takes_floor: bool | None
    odds: list[float]


@app.post("/")
async def tag(request: Request) -> Answer:
    """Call the engine directly, with no bus and no thread."""
    *history, said = (
        uptake.Utterance(turn.text, turn.speaker, turn.act)
        for turn in (*request.history, request.utterance)
    )
    call = Call(*engine.prepare(said, tuple(history)))
    (opened,) = engine.open([call], transport, lambda: None)
    made = engine.advance(opened, transport)
    return Answer(
        act=made.act, confidence=made.confidence, takes_floor=made.takes_floor, odds=made.odds
    )
