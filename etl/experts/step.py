"""The stage that loads what experts said, and reading it back for the stages that score."""

import polars as pl

from attendb.analytics.experts import PAIR, Expert, consensus, undirected
from attendb.etl.audit.settings import Audit
from attendb.etl.experts.groups import read_grouping
from attendb.etl.experts.pairs import read_pairs
from attendb.etl.experts.settings import ExpertSource
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.visits.icd import Codes
from attendb.schema.queries import Connection, append


def _read(key: str, spec: ExpertSource, codes: Codes) -> pl.DataFrame:
    """Each pair once, with its largest weight, and whether it was also called unrelated."""
    codes = spec.codes or codes
    if spec.format == "pairs" and spec.path:
        rows = read_pairs(spec.path, spec, codes)
    else:
        rows = read_grouping(key, spec, codes)
    if spec.unrelated:
        ends = spec.model_copy(
            update={"columns": {end: spec.columns[end] for end in PAIR if end in spec.columns}}
        )
        rows = pl.concat([rows, read_pairs(spec.unrelated, ends, codes).with_columns(weight=0.0)])
    weight = pl.col("weight")
    pairs = undirected(rows).filter(pl.col("source") != pl.col("target")).group_by(PAIR)
    return pairs.agg(
        weight.max(), pl.col("anchor").max(), both=(weight.min() == 0) & (weight.max() > 0)
    ).sort(PAIR)


def experts_stage(unit: Unit, audit: Audit, codes: Codes) -> Result:
    inputs = {
        label: unit.workspace.hash_cache.of(path, f"{unit.key}.experts.{label}")
        for name, spec in audit.experts.items()
        for label, path in ((name, spec.path), (f"{name}.unrelated", spec.unrelated))
        if path
    }

    def build(result: Result) -> None:
        tables = {
            name: _read(f"{unit.key}.experts.{name}", spec, codes) for name, spec in audit.experts.items()
        }
        with unit.warehouse.write() as con:
            for name, pairs in tables.items():
                spec, worksheet = audit.experts[name], pairs["anchor"].is_not_null().any()
                asked = spec.asked or ("listed" if worksheet or (pairs["weight"] == 0).any() else None)
                record = [result.id, name, "worksheet" if worksheet else spec.format, asked]
                con.execute("INSERT INTO expert_facts VALUES (?, ?, ?, ?)", record)
                append(
                    con, "expert_pair_facts", pairs.drop("both").with_columns(expert=pl.lit(name)), result.id
                )
                if len(torn := pairs.filter("both")):
                    result.cautions[f"contradiction {name}"] = (
                        f"The expert `{name}` calls {len(torn):,} pairs both related and unrelated, such as "
                        f"{torn['source'][0]} and {torn['target'][0]}. They count as related."
                    )

    return unit.stage("experts", build, config={"codes": codes, "experts": audit.experts}, inputs=inputs)


def load_experts(con: Connection, experts: Result, subgraph: Result | None = None) -> list[Expert]:
    """The stored experts. Those without a worksheet are taken to have seen the important tokens of `subgraph`."""
    query = "SELECT token FROM importance_facts WHERE result_id = ? AND important"
    important = frozenset(con.execute(query, [subgraph.id]).pl()["token"] if subgraph else ())
    stored = con.execute("FROM expert_pair_facts WHERE result_id = ?", [experts.id]).pl()
    query = "SELECT expert, asked FROM expert_facts WHERE result_id = ? ORDER BY expert"
    loaded = []
    for name, asked in con.execute(query, [experts.id]).fetchall():
        own = stored.filter(pl.col("expert") == name)
        anchors = frozenset(own["anchor"].drop_nulls())
        anchored = bool(anchors) or asked == "important-to-other"
        loaded.append(Expert(name, own.select(*PAIR, "weight"), anchors or important, asked, anchored))
    return loaded


def panel_consensus(audit: Audit, experts: list[Expert]) -> list[Expert]:
    people = [name for name, spec in audit.experts.items() if spec.format == "pairs"]
    return consensus(
        [expert for expert in experts if expert.name in (people if audit.panel is None else audit.panel)]
    )
