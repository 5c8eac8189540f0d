"""The stage that loads what experts said, and reading it back for the stages that score."""

from collections.abc import Collection, Mapping
from pathlib import Path
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.experts import PAIR, Expert, undirected
from attendb.errors import InputError
from attendb.etl.experts.groups import read_grouping
from attendb.etl.experts.pairs import read_pairs
from attendb.etl.experts.settings import ExpertSource
from attendb.etl.experts.sheets import read_follow_up
from attendb.etl.runs import Draft, Result, Stage, Unit
from attendb.etl.runs.files import Files
from attendb.etl.tables.headers import unused_caution
from attendb.etl.visits.icd import Codes
from attendb.schema.queries import Connection, append

EXPERTS = Stage("experts", NoneType, version=2)


def _once(rows: pl.DataFrame, directed: bool) -> pl.DataFrame:
    """Each pair with its largest weight. One that was called `both` related and unrelated is unsure."""
    weight = pl.col("weight")
    both = (weight == 0).any() & (weight > 0).any()
    rows = rows if directed else undirected(rows)
    pairs = rows.filter(pl.col("source") != pl.col("target")).group_by(PAIR)
    return pairs.agg(weight=pl.when(~both).then(weight.max()), anchor=pl.col("anchor").max(), both=both)


def read_expert(
    key: str,
    name: str,
    spec: ExpertSource,
    codes: Codes,
    draft: Draft,
    directed: bool = False,
    own: Collection[str] = (),
) -> tuple[pl.DataFrame, str, str | None]:
    """The pairs, with source, target, weight and anchor; the format; and which pairs the expert was asked about."""
    key, codes, unused = f"{key}.experts.{name}", spec.codes or codes, dict[str, None]()
    if spec.format == "pairs" and spec.path:
        rows = read_pairs(spec.path, spec, codes, unused, own)
    else:
        rows = read_grouping(key, spec, codes)
    if spec.unrelated:
        ends = spec.model_copy(update={"columns": {x: spec.columns[x] for x in PAIR if x in spec.columns}})
        unrelated = read_pairs(spec.unrelated, ends, codes, None, own)
        rows = pl.concat([rows, unrelated.with_columns(pl.col("weight") * 0)])
    first = _once(rows, directed)
    if words := unused_caution(unused, f" of the expert `{name}`"):
        cure = "If one holds the answer or the weight, name it in `columns`."
        draft.caution(Topic.UNUSED_COLUMNS, f"{words} {cure}", name)
    worksheet, weight = first["anchor"].is_not_null().any(), pl.col("weight")
    rejects = (first["weight"] == 0).any() or first["both"].any()
    asked = spec.asked or ("listed" if worksheet or rejects else None)
    if spec.min_weight:
        weak = (weight < spec.min_weight).fill_null(False)
        zeroed = pl.when(weak).then(0.0).otherwise(weight)
        first = first.with_columns(weight=zeroed) if asked else first.filter(~weak)
        if not (first["weight"] > 0).any():
            raise InputError(
                f"{key}.min_weight: no link of {spec.path} weighs {spec.min_weight:g}. Lower it, or "
                "name the weights' header in `columns.weight`."
            )
    if first.is_empty():
        raise InputError(f"{spec.path} links no two different tokens. Check its codes, or remove the expert.")
    later = [_once(read_follow_up(path), directed) for path in spec.follow_ups]
    pairs = pl.concat([first, *later]).unique(PAIR, keep="last").sort(PAIR)  # a later answer holds
    if len(torn := pairs.filter("both")):
        message = (
            f"The expert `{name}` calls {len(torn):,} pairs both related and unrelated, such as "
            f"{torn['source'][0]} and {torn['target'][0]}. They count as unsure."
        )
        draft.caution(Topic.CONTRADICTION, message, name)
    return pairs.drop("both"), "worksheet" if worksheet else spec.format, asked


def expert_files(unit: Unit, sources: Mapping[str, ExpertSource]) -> Files:
    paths: dict[str, Path] = {}
    for name, spec in sources.items():
        paths |= {key: x for key, x in ((name, spec.path), (f"{name}.unrelated", spec.unrelated)) if x}
        paths |= {f"{name}.follow_ups[{place}]": path for place, path in enumerate(spec.follow_ups)}
    return unit.workspace.files(paths, f"{unit.key}.experts")


def experts_stage(unit: Unit, sources: Mapping[str, ExpertSource], codes: Codes) -> Result:
    def build(draft: Draft) -> None:
        read = {name: read_expert(unit.key, name, spec, codes, draft) for name, spec in sources.items()}
        with unit.warehouse.write() as con:
            for name, (pairs, *facts) in read.items():
                con.execute("INSERT INTO expert_facts VALUES (?, ?, ?, ?)", [draft.id, name, *facts])
                append(con, "expert_pair_facts", pairs.with_columns(expert=pl.lit(name)), draft.id)

    config = {"codes": codes, "experts": sources}
    return unit.stage(EXPERTS, build, config=config, files=expert_files(unit, sources))


def load_experts(con: Connection, experts: Result, subgraph: Result) -> list[Expert]:
    """The stored experts. Those without a worksheet are taken to have seen the important tokens of `subgraph`."""
    query = "SELECT token FROM importance_facts WHERE result_id = ? AND important"
    important = frozenset(con.execute(query, [subgraph.id]).pl()["token"])
    stored = con.execute("FROM expert_pair_facts WHERE result_id = ?", [experts.id]).pl()
    query = "SELECT expert, asked FROM expert_facts WHERE result_id = ? ORDER BY expert"
    loaded = []
    for name, asked in con.execute(query, [experts.id]).fetchall():
        own = stored.filter(pl.col("expert") == name)
        anchors = frozenset(own["anchor"].drop_nulls())
        anchored = asked == "important-to-other"
        loaded.append(Expert(name, own.select(*PAIR, "weight"), anchors or important, asked, anchored))
    return loaded
