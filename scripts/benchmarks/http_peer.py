"""The same model's fast agents behind FastAPI, as most people would serve them."""

import gc

from fastapi import FastAPI
from pydantic import BaseModel

import uptake
from uptake.agents.arbiter.race import Race
from uptake.bus.values import Thresholds

app = FastAPI()
recognizer = uptake.Recognizer(agents=["tbl", "linear"], placement="inline")
model, arbiter, thresholds = recognizer.model, recognizer.referee.arbiter, Thresholds()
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
    """Call the learners and the arbiter directly, with no bus and no thread."""
    *history, said = (
        uptake.Utterance(turn.text, turn.speaker, turn.act)
        for turn in (*request.history, request.utterance)
    )
    featured, past = model.features(said, tuple(history))
    votes = [(agent, model.learner(agent)(featured, past)) for agent in recognizer.agents]
    (race := Race(arbiter)).start(float)
    made = model.turn_taking(race.step(votes, 0.0, float), said, past, thresholds)
    return Answer(
        act=made.act, confidence=made.confidence, takes_floor=made.takes_floor, odds=made.odds
    )
