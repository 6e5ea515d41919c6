"""What a language's words.toml knows: word clusters, cue phrases, and closed classes."""

from msgspec import Struct

from uptake.grammars import files


class Words(Struct, frozen=True, forbid_unknown_fields=True):
    """A language's word lists, in lower case.

    A language without a words.toml has empty lists, and its agents are less accurate.
    """

    clusters: dict[str, list[str]] = {}
    cue_phrases: list[str] = []
    question_words: list[str] = []
    question_particles: list[str] = []
    subjects: dict[str, list[str]] = {}

    @classmethod
    def load(cls, language: str) -> "Words":
        """Read the file for a language code such as "en"."""
        path = files.ROOT / language / "words.toml"
        return files.read(path, cls) if path.is_file() else cls()
