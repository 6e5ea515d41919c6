"""Find a model by its bundled name or its folder."""

from pathlib import Path

from uptake.agents.model.model import Model, open_model
from uptake.bus.errors import ModelError

_BUNDLED = Path(__file__).parents[1] / "models"


def bundled() -> list[str]:
    """Name the bundled models."""
    return sorted(path.name for path in _BUNDLED.glob("*") if path.is_dir())


def find(model: str | Path | Model) -> Model:
    """Open a model, unless it is one that is open already.

    A bundled name wins over a folder of that name, which "./name" reaches.
    """
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in bundled():
        return open_model(_BUNDLED / model)
    if not Path(model).is_dir():
        raise ModelError(
            f"no model {str(model)!r}: give a folder that `uptake train` wrote, "
            f"or one of the bundled models: {', '.join(bundled())}"
        )
    return open_model(Path(model))
