"""The stage that turns each pathway's effects into links, and asks the data about each."""

from collections.abc import Iterator
from pathlib import Path
from types import NoneType

import numpy as np
import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.queries import SQL
from attendb.analytics.stats.intervals import Floats
from attendb.etl.effects.inference import Analysis, Inferred
from attendb.etl.runs import Draft, Result, ResultOf, Stage, Unit
from attendb.etl.runs.parquet import define_parquet
from attendb.models.bins import bins_of

LINKS = Stage("links", NoneType, version=4)
_SUBGROUP = ("attribute", "subgroup", "source", "target", "n_pathways", "n_smallest", "model_effect")


def links_stage(unit: Unit, analysis: Analysis, inferred: ResultOf[Inferred]) -> Result:
    spec, task = analysis.spec, analysis.task
    described = {"model": spec.model, "dataset": task.name, "min_pathways": spec.min_pathways}

    def build(draft: Draft) -> None:
        from attendb.analytics.effects.data_effect import FALSE_DISCOVERIES, SAYS, SHOWS

        rules = {"says": SAYS, "shows": SHOWS, "rate": FALSE_DISCOVERIES}
        with unit.workspace.scratch() as scratch:
            n_landmarks = _fit(unit, analysis, inferred, scratch, draft)
            with unit.warehouse.write() as con:
                define_parquet(con, "fitted", scratch)
                SQL.store(con, "effects/findings", "link_facts", draft.id, **rules)
        query = "SELECT DISTINCT unnest([source, target, reference]) FROM link_facts WHERE result_id = $id"
        tokens = unit.warehouse.frame(query, id=draft.id).to_series().drop_nulls().to_list()
        named = task.names(tokens)
        for token, code, band in bins_of(analysis.asker.model).bands():
            named[token] = f"{named.get(token, code)}, {band}"
        query = "SELECT n_skipped FROM effect_pathway_facts WHERE result_id = $id"
        sizes = unit.warehouse.frame(query, id=inferred.id).select(pl.sum("n_skipped"), n_pathways=pl.len())
        facts = dict(described, input=task.predicts, scale=inferred.details.scale, n_landmarks=n_landmarks)
        names = pl.DataFrame({"token": list(named), "label": list(named.values())})
        unit.store(draft, analysis_facts=sizes.hstack(pl.DataFrame([facts])), link_token_facts=names)
        if not tokens:
            draft.caution(Topic.NO_LINKS, f"There is no link: no source has {spec.min_pathways} patients.")

    return unit.stage(LINKS, build, config=described, after=[inferred])


def _fit(unit: Unit, analysis: Analysis, inferred: ResultOf[Inferred], folder: Path, draft: Draft) -> int:
    """Leave each block's links in `folder`, and store its subgroups. Returns the number of landmarks."""
    from attendb.analytics.effects.counts import counted
    from attendb.analytics.effects.data_effect import Target
    from attendb.analytics.effects.landmarks import Landmarks

    details, label = inferred.details, f"Fitting the links of {unit.name}"
    with unit.warehouse.read() as con:
        landmarks = Landmarks.read(con, inferred.id, details.targets)
    rivals: dict[str, Floats] = {}
    for kind in details.kinds:
        arrived = landmarks.arrived[:, [landmarks.place[x] for x in kind if x in landmarks.place]].sum(1)
        rivals |= dict.fromkeys(kind, arrived)

    def tested(block: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        names, found = details.blocks[block], analysis.means(inferred, block)
        query = """
            SELECT answers FROM landmark_answer_facts WHERE result_id = $id AND block = $block
            ORDER BY pathway_id, landmark"""
        stored = unit.warehouse.frame(query, id=inferred.id, block=block)["answers"]
        answers = stored.list.to_array(len(names)).to_numpy()
        for place, name in enumerate(names):
            sexes = analysis.left_out.filter(target=name)["sex"].to_list()
            said, rival = answers[:, place].astype(np.float64), rivals.get(name)
            target = Target(landmarks, name, said, details.scale, rival, sexes, details.references)
            own = counted(target, found.filter(target=name))
            links = own.filter(pl.col("attribute").is_null()).drop("attribute", "subgroup")
            yield target.tested(links), own.drop_nulls("attribute").select(_SUBGROUP)
            unit.workspace.progress(label, block * len(details.blocks[0]) + place + 1, len(details.targets))

    for block in range(len(details.blocks)):
        links, subgroups = map(pl.concat, zip(*tested(block), strict=True))
        level = pl.col("source").replace_strict(details.references, default=None, return_dtype=pl.String)
        links.with_columns(reference=level).write_parquet(folder / f"{block}.parquet")
        unit.store(draft, link_subgroup_facts=subgroups)
    return len(landmarks.facts)
