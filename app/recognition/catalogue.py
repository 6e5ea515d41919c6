"""Find a model by its bundled name or its folder."""

from pathlib import Path

from uptake.agents.model.model import Model, open_model
from uptake.bus.errors import ModelError

BUNDLED = Path(__file__).parents[1] / "models"


def find(model: str | Path) -> Model:
    """Open a model. A bundled name wins over a folder of that name, which "./name" reaches."""
    bundled = {path.name: path for path in sorted(BUNDLED.glob("*")) if path.is_dir()}
    if isinstance(model, str) and model in bundled:
        return open_model(bundled[model])
    if not Path(model).is_dir():
        raise ModelError(
            f"no model {str(model)!r}: give a folder that `uptake train` wrote, "
            f"or one of the bundled models: {', '.join(bundled)}"
        )
    return open_model(Path(model))
