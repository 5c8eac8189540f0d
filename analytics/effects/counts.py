"""How many pathways stand behind each link into one target, for the floor of a release and for counting."""

import numpy as np
import polars as pl

from attendb.analytics.effects.data_effect import Target


def counted(target: Target, links: pl.DataFrame) -> pl.DataFrame:
    """`links` has source, attribute and subgroup. They gain n_smallest, n_both and pmi."""
    landmarks, rows = target.landmarks, np.flatnonzero(target.at_risk)
    # A pathway stands for itself by a landmark at which the target arrives, or else by its last.
    rows = rows[np.lexsort((target.y[rows] > 0, landmarks.pathway[rows]))]
    rows = rows[np.diff(landmarks.pathway[rows], append=-1) != 0]
    inside = np.column_stack([landmarks.members[landmarks.pathway[rows]], np.ones(len(rows))])
    had, held = target.y[rows] > 0, landmarks.held[rows]
    sources, references = target.places(links["source"])
    column = links.join(landmarks.subgroups, ["attribute", "subgroup"], "left", maintain_order="left")[
        "index"
    ]
    whole, groups = links["attribute"].is_null().to_numpy(), column.cast(pl.Int64).fill_null(-1).to_numpy()
    cells = []
    for side in (had, ~had):
        # [token, subgroup]. The last row is that of a token which nobody holds, and the last column everyone's.
        holders = np.vstack([held[side].T @ inside[side], np.zeros(inside.shape[1])])
        everyone, sets = inside[side].sum(0), []
        for at in (groups, -1):
            without = np.where(references < 0, everyone[at] - holders[sources, at], holders[references, at])
            sets.append(np.array([holders[sources, at], without]))
        cells += [*sets[0], *np.where(whole, sets[0], sets[1] - sets[0])]
    ever = landmarks.ever
    arrives = ever[:, [landmarks.place[target.name]]].toarray()[:, 0]
    both, alone = (np.append(x, 0)[sources] for x in (arrives @ ever, np.diff(ever.indptr)))
    pmi = np.log((both + 0.5) / (alone * arrives.sum() / max(len(arrives), 1) + 0.5))
    return links.with_columns(n_smallest=np.min(cells, 0).astype(int), n_both=both.astype(int), pmi=pmi)
