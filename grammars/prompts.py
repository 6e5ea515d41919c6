"""What the mail assistant says: a language's prompts.toml, as Jinja templates."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import jinja2
from msgspec import Struct

from uptake.bus.errors import InputError
from uptake.grammars import files


class _File(Struct, forbid_unknown_fields=True):
    macros: str
    words: dict[str, dict[str, str]]
    prompts: dict[str, str | tuple[str, str]]


class Prompts:
    """A language's prompts.

    A prompt is one template, or a full one and a short one. No fact is ever read as a template.
    The templates have the `filters` beside Jinja's own.
    """

    def __init__(self, language: str | Path, filters: Mapping[str, Callable[..., object]]) -> None:
        self.path = files.language(language) / "prompts.toml"
        file = files.read(self.path, _File)
        self.templates, self.words = file.prompts, file.words
        environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
        environment.filters.update(filters)
        environment.globals["words"] = file.words
        self.compile = cache(environment.from_string)
        try:
            macros = vars(self.compile(file.macros).module)
        except jinja2.TemplateError as error:
            raise InputError(f"{self.path}: macros: {error}") from None
        environment.globals.update({k: v for k, v in macros.items() if not k.startswith("_")})

    def render(self, prompt: str, facts: Mapping[str, object], short: bool = False) -> str:
        """Word a prompt."""
        try:
            template = self.templates[prompt]
            text = template if isinstance(template, str) else template[short]
            return self.compile(text).render(facts)
        except (KeyError, jinja2.TemplateError) as error:
            problem = "it is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{self.path}: the prompt {prompt!r}: {problem}") from None
