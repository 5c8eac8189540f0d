"""What experts said, and G′ scored against it."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Integer, String

from attendb.schema.tables.base import result_table


def _pair() -> list[Column[str]]:
    return [Column("source", String, nullable=False), Column("target", String, nullable=False)]


def _curve() -> list[Column[Any]]:
    counts = Column("threshold", Double, nullable=False), Column("n_edges", BigInteger, nullable=False)
    return [*counts, *(Column(name, Double) for name in ("w_in", "w_out", "e"))]


result_table(
    "expert_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    Column("format", String, nullable=False),
    Column("asked", String),
)

# A weight of 0 says that the pair is unrelated. `anchor` is the end that stood on a worksheet's gradient list.
result_table(
    "expert_pair_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    *_pair(),
    Column("weight", Double, nullable=False),
    Column("anchor", String),
)

result_table(
    "answer_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    *_pair(),
    Column("answer", String, nullable=False),
)

result_table(
    "evaluation_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    *_curve(),
    Column("n_asked", BigInteger, nullable=False),
    Column("e_asked", Double),
    Column("e_weighted", Double),
)

result_table(
    "consensus_edge_facts",
    "aggregate",
    Column("rule", String, nullable=False),
    *_pair(),
    Column("n_confirming", Integer, nullable=False),
    Column("n_asked", Integer, nullable=False),
)

result_table("consensus_evaluation_facts", "aggregate", Column("rule", String, nullable=False), *_curve())

result_table(
    "component_token_facts",
    "aggregate",
    Column("component", Integer, nullable=False),
    Column("token", String, nullable=False),
)

result_table(
    "component_facts",
    "aggregate",
    Column("component", Integer, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("n_tokens", BigInteger, nullable=False),
    Column("n_edges", BigInteger, nullable=False),
)

result_table(
    "component_score_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    Column("component", Integer, nullable=False),
    Column("n_confirmed", BigInteger, nullable=False),
    Column("e", Double, nullable=False),
    Column("e_elsewhere", Double),
)
