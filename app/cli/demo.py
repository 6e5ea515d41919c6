"""`uptake demo`."""

from typing import TYPE_CHECKING

from uptake.cli import screen

if TYPE_CHECKING:
    from uptake.bus.values import Decision
    from uptake.recognition.recognizer import Recognizer

_SCRIPT = (
    ("user", "can you hear me"),
    ("system", "Yes. There is a train to Leeds at ten past nine."),
    ("user", "yeah"),
    ("system", "Do you want me to book it?"),
    ("user", "yeah"),
    ("system", "The ticket comes with a number of conditions, and the first is"),
    ("user", "stop"),
    ("user", "we could take a later one"),
    ("system", "The next one leaves at noon."),
    ("user", "that's not what i meant"),
)
_ROUNDS = (
    (1.0, "cascade", "Tight: 1 ms. The slow agents can seldom finish, so the fast ones decide."),
    (20.0, "cascade", "Loose: 20 ms. A slow agent is woken when it may change the answer."),
    (20.0, "all", "Loose, and asking everyone (--policy all), to see what that would add."),
)


def demo() -> None:
    """Watch the agents race on a short dialogue, and then a dialogue about mail."""
    from uptake.agents.model.registry import REGISTRY
    from uptake.recognition.recognizer import Recognizer

    console = screen.console()
    for deadline_ms, policy, title in _ROUNDS:
        console.print(f"\n{title}\n", style="bold")
        with Recognizer(policy=policy) as recognizer:
            _play(recognizer, deadline_ms)
    _play_mail()
    for agent in recognizer.missing:
        console.print(
            f"\nThe {agent} agent, the most accurate, is missing. "
            f"Install it with: pip install '.[{REGISTRY[agent].extra}]'"
        )


def _play(recognizer: "Recognizer", deadline_ms: float) -> None:
    console, dialogue = screen.console(), recognizer.dialogue()
    for speaker, text in _SCRIPT:
        if speaker == "system":
            dialogue.add(text, speaker)
            console.print(f"  system  {text}", style="dim")
        else:
            decision = dialogue.tag(text, speaker, deadline_ms=deadline_ms)
            console.print(f"  user    {text}", style="bold")
            _show(decision)
        recognizer.settle()


def _play_mail() -> None:
    from uptake.mail.assistant import MailAssistant
    from uptake.mail.boxes.memory import Demo

    console = screen.console()
    console.print(
        "\nThe mail assistant (uptake mail), on a mailbox of invented mail.\n", style="bold"
    )
    with MailAssistant() as assistant:
        console.print(f"  system  {assistant.greeting.text}", style="dim")
        for text in Demo.load("en").script:
            response = assistant.hear(text)
            console.print(f"  user    {text}", style="bold")
            for move in response.moves:
                _show(move.decision, votes=False)
            console.print(f"  system  {response.text}", style="dim")


def _show(decision: "Decision | None", votes: bool = True) -> None:
    if decision:
        *each, verdict = screen.votes(decision)
        if votes:
            screen.console().print(*each, sep="\n", style="cyan")
        screen.console().print(verdict, style="green")
