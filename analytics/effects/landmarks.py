"""All landmarks that have follow-up, as arrays with a row for each."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from attendb.analytics.queries import SQL
from attendb.analytics.stats.intervals import Floats
from attendb.schema.queries import Connection

Rows = NDArray[np.intp]
BATCH_ROWS, BATCH_TOKENS = 20_000, 256
COMPANIONS = 3


def _matrix(lists: pl.Series, tokens: pl.Enum) -> Any:
    """[row, token], with a 1 for each token that a row lists."""
    places = lists.cast(pl.List(tokens)).explode(empty_as_null=False).to_physical().to_numpy()
    starts = np.append(0, lists.list.len().to_numpy().cumsum())
    cells = np.ones(len(places), np.float32), places.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(cells, (len(lists), len(tokens.categories)))


class Landmarks:
    """They are in order of pathway, and then of time."""

    def __init__(self, facts: pl.DataFrame, tokens: list[str], held: Any, arrived: Any, inside: pl.DataFrame):
        """`facts` has the columns of landmarks.sql, but for `held` and `arrived`: those are sparse, [landmark, token].
        `inside` has each pathway with an attribute and its subgroup."""
        self.facts, self.tokens, self.held, self.arrived = facts, tokens, held, arrived.tocsc()
        self.kind, self.place = pl.Enum(tokens), {token: place for place, token in enumerate(tokens)}
        self._by_token, self.n_codes = held.tocsc(), facts["log_codes"].exp().to_numpy()
        self.pathway, self._stratum = facts["pathway"].to_numpy(), facts["stratum"].to_numpy()
        self._logs = facts.select(pl.col("^log_.*$") - pl.col("^log_.*$").mean()).to_numpy().T
        self.subgroups = inside.drop("pathway").unique().with_row_index()
        inside = inside.join(self.subgroups, ["attribute", "subgroup"])
        self.members = np.zeros((inside["pathway"].n_unique(), len(self.subgroups)))  # [pathway, subgroup]
        self.members[inside["pathway"].to_numpy(), inside["index"].to_numpy()] = 1

    @classmethod
    def read(cls, con: Connection, result: int, targets: Sequence[str]) -> Self:
        query = "SELECT DISTINCT unnest(held || arrived) FROM landmark_facts WHERE result_id = ?"
        tokens = sorted({*con.execute(query, [result]).pl().to_series(), *targets})
        kind, facts, held, arrived = pl.Enum(tokens), [], [], []
        reader = SQL.run(con, "effects/landmarks", result=result).to_arrow_reader(BATCH_ROWS)
        for rows in map(pl.DataFrame, chain([reader.schema.empty_table()], reader)):
            held.append(_matrix(rows.drop_in_place("held"), kind))
            arrived.append(_matrix(rows.drop_in_place("arrived"), kind))
            facts.append(rows)
        query = """
            SELECT attribute, subgroup, dense_rank() OVER (ORDER BY pathway_id) - 1 AS pathway
            FROM effect_member_facts SEMI JOIN landmark_facts USING (result_id, pathway_id) WHERE result_id = ?"""
        inside = con.execute(query, [result]).pl()
        return cls(pl.concat(facts), tokens, sparse.vstack(held), sparse.vstack(arrived), inside)

    @cached_property
    def ever(self) -> Any:
        """Sparse, [pathway, token]: whether the record has it at any time."""
        rows = len(self.pathway)
        cells = np.ones(rows), (self.pathway, np.arange(rows))
        of_pathway = sparse.csr_array(cells, (len(self.members), rows))
        return (of_pathway @ self.held + of_pathway @ self.arrived > 0).astype(np.float32).tocsc()

    def holding(self, token: int) -> NDArray[np.bool_]:
        column, by_token = np.zeros(len(self.facts), bool), self._by_token
        column[by_token.indices[by_token.indptr[token] : by_token.indptr[token + 1]]] = True
        return column

    def nuisance(self, rows: Rows, spare: int = 0) -> Floats:
        """[column, row]: an intercept, age decade by sex, and the two logarithms; then `spare` columns of zeros."""
        stratum, logs = self._stratum, self._logs
        width = stratum.max(initial=0) + 2
        design = np.zeros((width + len(logs) + spare, len(rows)))
        design[0] = design[1 + stratum[rows], np.arange(len(rows))] = 1
        design[width : width + len(logs)] = logs[:, rows]
        return design

    def levelled(self, coefficients: Floats) -> Floats:
        """What those columns add to each landmark's offset."""
        stratum, logs = self._stratum, self._logs
        added: Floats = coefficients[0] + coefficients[1 + stratum] + coefficients[-len(logs) :] @ logs
        return added

    @cached_property
    def companions(self) -> Rows:
        """For each token, those that are most correlated with it. Some are spare, since not all can serve."""
        by_token, count = self._by_token, max(len(self.pathway), 1)
        share = np.diff(by_token.indptr) / count
        spread, found = np.sqrt(share * (1 - share)) + 1e-12, []
        for start in range(0, len(self.tokens), BATCH_TOKENS):
            own = slice(start, start + BATCH_TOKENS)
            both = (by_token[:, own].T @ self.held).toarray() / count
            strength = np.abs(both - np.outer(share[own], share)) / spread
            found.append(np.argsort(-strength, axis=1, kind="stable")[:, : 5 * COMPANIONS].copy())
        return np.concatenate(found)
