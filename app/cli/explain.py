"""`uptake explain`."""

from typing import Annotated

import typer

from uptake.bus.errors import InputError
from uptake.bus.values import Utterance
from uptake.cli import options, screen


def explain(
    model: options.ModelArgument,
    text: Annotated[str | None, typer.Argument(help="An utterance whose act to explain.")] = None,
    after: Annotated[
        list[str] | None, typer.Option(help="What the other speaker said before. May be repeated.")
    ] = None,
    agents: options.Agents = None,
    limit: Annotated[
        int, typer.Option(min=0, help="How many rules, cues and tests to list; 0 lists them all.")
    ] = 20,
) -> None:
    """List a model's rules, cues and tree, or show how it judges an utterance."""
    from uptake import explanation
    from uptake.recognition.batch import BatchTagger

    tagger = BatchTagger(model, agents=options.names(agents))
    if plugins := [agent for agent in tagger.agents if agent not in tagger.model.pool.agents]:
        raise InputError(
            f"only a model's own agents can be explained, and {plugins[0]!r} isn't one"
        )
    if text is None:
        listed = tagger.agents if agents else tagger.model.manifest.agents
        sections = explanation.of_model(tagger.model, listed, limit or None)
    else:
        turns = [*(Utterance(said, "system") for said in after or ()), Utterance(text, "user")]
        sections = explanation.of_decision(tagger, turns)
    console = screen.console()
    for title, lines in sections:
        console.print(screen.printable(title), style="bold", soft_wrap=True)
        print("".join(f"  {screen.printable(line)}\n" for line in lines))
