"""Talk to `uptake wyoming --uri URI` as Home Assistant does: python wyoming_mail.py URI TURN..."""

import asyncio
import sys

from wyoming.asr import Transcript
from wyoming.client import AsyncClient
from wyoming.handle import Handled


async def ask(uri: str, text: str, conversation: str = "example") -> Handled:
    """Take one turn, on a connection of its own."""
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Transcript(text, {"conversation_id": conversation}).event())
        return Handled.from_event(await client.read_event())


if __name__ == "__main__":
    for turn in sys.argv[2:] or ["hello", "anything from priya", "yes"]:
        print(f"> {turn}\n{asyncio.run(ask(sys.argv[1], turn)).text}")
