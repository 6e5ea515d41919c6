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
_TIGHT = "Tight: 1 ms. A slow agent can seldom finish, so the fast ones decide."
_LOOSE = "Loose: 20 ms. A slow agent is woken when it may change the answer."
_PAPERS = "The papers' line-up, all asked within 20 ms: tbl, and bayes and tree after the parser."


def demo() -> None:
    """Watch the agents race on a short dialogue, and then a dialogue about mail."""
    from uptake.agents.model.registry import REGISTRY
    from uptake.recognition.recognizer import Recognizer

    console = screen.console()
    with Recognizer() as recognizer:
        running = ", ".join(a for a in recognizer.agents if a not in recognizer.standby)
        console.print(f"\nThe default agents: {running}.", style="bold")
        _play(recognizer, 1, _TIGHT)
        _play(recognizer, 20, _LOOSE)
    with Recognizer(agents=["tbl", "bayes", "tree"], policy="all") as papers:
        _play(papers, 20, _PAPERS)
    _play_mail()
    for agent in recognizer.missing:
        console.print(
            f"\nThe {agent} agent, the most accurate, is missing. "
            f"Install it with: pip install '.[{REGISTRY[agent].extra}]'"
        )


def _play(recognizer: "Recognizer", deadline_ms: float, title: str) -> None:
    console, dialogue = screen.console(), recognizer.dialogue()
    console.print(f"\n{title}\n", style="bold")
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
