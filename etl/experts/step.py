"""The stage that loads what experts said, and reading it back for the stages that score."""

from collections.abc import Mapping
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.experts import PAIR, Expert, undirected
from attendb.etl.experts.groups import read_grouping
from attendb.etl.experts.pairs import read_pairs
from attendb.etl.experts.settings import ExpertSource
from attendb.etl.experts.sheets import read_follow_up
from attendb.etl.runs.stage import Draft, Result, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.tables.headers import unused_caution
from attendb.etl.visits.icd import Codes
from attendb.schema.queries import Connection, append

EXPERTS = Stage("experts", NoneType, version=2)


def _read(key: str, spec: ExpertSource, codes: Codes, unused: dict[str, None]) -> pl.DataFrame:
    codes = spec.codes or codes
    if spec.format == "pairs" and spec.path:
        rows = read_pairs(spec.path, spec, codes, unused)
    else:
        rows = read_grouping(key, spec, codes)
    if spec.unrelated:
        ends = spec.model_copy(
            update={"columns": {end: spec.columns[end] for end in PAIR if end in spec.columns}}
        )
        rows = pl.concat([rows, read_pairs(spec.unrelated, ends, codes).with_columns(pl.col("weight") * 0)])
    return _once(rows)


def _once(rows: pl.DataFrame) -> pl.DataFrame:
    """Each pair with its largest weight. One that was called `both` related and unrelated is unsure."""
    weight = pl.col("weight")
    both = (weight == 0).any() & (weight > 0).any()
    pairs = undirected(rows).filter(pl.col("source") != pl.col("target")).group_by(PAIR)
    return pairs.agg(weight=pl.when(~both).then(weight.max()), anchor=pl.col("anchor").max(), both=both)


def _followed_up(pairs: pl.DataFrame, spec: ExpertSource) -> pl.DataFrame:
    """A later answer replaces an earlier one."""
    later = [_once(read_follow_up(path)) for path in spec.follow_ups]
    return pl.concat([pairs, *later]).unique(PAIR, keep="last").sort(PAIR)


def experts_stage(unit: Unit, sources: Mapping[str, ExpertSource], codes: Codes) -> Result:
    paths = {
        label: path
        for name, spec in sources.items()
        for label, path in ((name, spec.path), (f"{name}.unrelated", spec.unrelated))
        if path
    }
    for name, spec in sources.items():
        paths |= {f"{name}.follow_ups[{place}]": path for place, path in enumerate(spec.follow_ups)}

    def build(draft: Draft) -> None:
        tables = {}
        for name, spec in sources.items():
            unused: dict[str, None] = {}
            tables[name] = _read(f"{unit.key}.experts.{name}", spec, codes, unused)
            if words := unused_caution(unused, f" of the expert `{name}`"):
                cure = "If one holds the answer or the weight, name it in `columns`."
                draft.caution(Topic.UNUSED_COLUMNS, f"{words} {cure}", name)
        with unit.warehouse.write() as con:
            for name, first in tables.items():
                spec, worksheet = sources[name], first["anchor"].is_not_null().any()
                rejects = (first["weight"] == 0).any() or first["both"].any()
                asked = spec.asked or ("listed" if worksheet or rejects else None)
                pairs = _followed_up(first, spec)
                record = [draft.id, name, "worksheet" if worksheet else spec.format, asked]
                con.execute("INSERT INTO expert_facts VALUES (?, ?, ?, ?)", record)
                append(
                    con, "expert_pair_facts", pairs.drop("both").with_columns(expert=pl.lit(name)), draft.id
                )
                if len(torn := pairs.filter("both")):
                    draft.caution(
                        Topic.CONTRADICTION,
                        (
                            f"The expert `{name}` calls {len(torn):,} pairs both related and unrelated, such as "
                            f"{torn['source'][0]} and {torn['target'][0]}. They count as unsure."
                        ),
                        name,
                    )

    return unit.stage(
        EXPERTS,
        build,
        config={"codes": codes, "experts": sources},
        files=unit.workspace.files(paths, f"{unit.key}.experts"),
    )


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
