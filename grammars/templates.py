"""TBL's rule templates: which feature families a rule may test together."""

from pathlib import Path

from msgspec import Struct

from uptake.bus.errors import InputError
from uptake.grammars import families, files

Template = tuple[str, ...]

MAX_CONDITIONS = 6


class Templates(Struct, frozen=True, forbid_unknown_fields=True):
    """A set of rule templates.

    Every TBL agent has `live`. tbl-parse adds `parse`, and tbl-offline adds `offline`.
    """

    live: list[Template]
    parse: list[Template] = []
    offline: list[Template] = []

    @classmethod
    def load(cls, name: str | Path) -> "Templates":
        """Read a bundled set or a user's file, and refuse a template that can't be used."""
        path = files.locate("templates", name)
        templates = files.read(path, cls)
        if not templates.live:
            raise InputError(f"{path}: 'live' lists no template")
        sections = {"live": {}, "parse": families.SYNTACTIC, "offline": families.FOLLOWING}
        for section, extra in sections.items():
            known = families.LEXICAL | families.SELECTED | extra
            for number, template in enumerate(getattr(templates, section), 1):
                where = f"{path}: {section} template {number}, {list(template)},"
                if not 1 <= len(template) <= MAX_CONDITIONS:
                    raise InputError(f"{where} must have 1 to {MAX_CONDITIONS} conditions")
                if strangers := [family for family in template if family not in known]:
                    raise InputError(
                        f"{where} can't test {strangers[0]!r}; choose from: {', '.join(known)}"
                    )
        return templates
