"""A language's turns.toml: words that bear on whose turn it is."""

from msgspec import Struct

from uptake.grammars import files


class TurnCues(Struct, frozen=True, forbid_unknown_fields=True):
    """The cue phrases for the turn decisions. The comments in turns.toml describe each list.

    In a language that has no such file, the decisions go by the acts alone.
    """

    interruptions: list[str] = []
    nods: list[str] = []
    invitations: list[str] = []
    speech_verbs: list[str] = []

    @classmethod
    def load(cls, language: str) -> "TurnCues":
        """Read the file for a language code such as "en"."""
        path = files.ROOT / language / "turns.toml"
        return files.read(path, cls) if path.is_file() else cls()
