"""Draw accuracy against deadline."""

from pathlib import Path
from typing import Any

import numpy as np


def draw(live: dict[str, dict[int, Any]], peers: dict[str, dict[str, Any]], path: Path) -> None:
    """Draw a panel for each task. The peers are never late, so they are flat."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 5), layout="constrained")
    panels = figure.subplots(2, 3).T.flat
    for axes, (task, results) in zip(panels, live.items(), strict=False):
        accuracies = [100 * result["accuracy"] for result in results.values()]
        axes.plot(list(results), accuracies, "o-", color="#0b6e99", label="Uptake")
        for (name, result), style in zip(peers[task].items(), ("--", ":"), strict=True):
            axes.axhline(100 * np.mean(result["right"]), linestyle=style, color="#666", label=name)
        axes.set(title=task, xscale="log")
        axes.set_xticks(list(results), map(str, results))
        axes.minorticks_off()
        axes.margins(y=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel("test accuracy, %")
    figure.supxlabel("deadline, ms")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "uptake"}):
        figure.savefig(path, metadata={"Date": None})
