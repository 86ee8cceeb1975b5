"""Which items move together, and their counts summed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nlgbench.api.metric import Array


class Clusters:
    """The clusters that the items name, in the order of their names, so that the order of the items does not matter."""

    def __init__(self, names: Sequence[str]) -> None:
        place = {name: index for index, name in enumerate(sorted(set(names)))}
        member_of = np.array([place[name] for name in names], dtype=np.intp)
        #: The number of items in each cluster.
        self.sizes: list[int] = np.bincount(member_of).tolist()
        self._order = np.argsort(member_of, kind="stable")
        self._starts = np.searchsorted(member_of[self._order], np.arange(len(place)))

    def sum(self, counts: Array) -> Array:
        """An array (clusters, counts) from one (items, counts). A corpus metric's single number stays as it is."""
        counts = np.asarray(counts, dtype=np.float64)
        if not counts.ndim:
            return counts
        ordered = counts[self._order]
        return np.add.reduceat(ordered, self._starts) if len(self.sizes) < len(ordered) else ordered
