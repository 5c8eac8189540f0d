"""The codes that a dataset holds: their names, and how many patients have each."""

import polars as pl

from attendb.etl.visits import icd
from attendb.etl.visits.columns import looked_up
from attendb.etl.visits.events import Kind, readable
from attendb.etl.visits.interpretation import Meanings
from attendb.etl.visits.ordering import packed
from attendb.etl.visits.staging import Staging
from attendb.models.bins import FIFTHS, bin_token

_NAMES = {"label": pl.String, "chapter": pl.String}


class Vocabulary:
    def __init__(self, meanings: Meanings) -> None:
        self._tokens, self._names = meanings.tokens, meanings.names
        self._votes = pl.DataFrame(schema={"written": pl.String, "label": pl.String, "len": pl.UInt32})
        self._holders = pl.DataFrame(schema={"code": pl.String, "n_patients": pl.Int64, "n_values": pl.Int64})

    def add_labels(self, staged: pl.DataFrame) -> None:
        """From the rows of whole patients."""
        carriers = staged.select("code", "label", "patient_id").drop_nulls("code").unique()
        written = looked_up(carriers["code"], self._tokens.filter("is_first").select("key", "written"))
        votes = carriers.drop("code").hstack(written).unique().group_by("written", "label").len()
        self._votes = pl.concat([self._votes, votes]).group_by("written", "label").sum()

    def count(self, visits: pl.DataFrame) -> None:
        """Those of whole patients."""
        pair = packed("patient", pl.col("token"))
        values = pl.col("value").is_not_null() if "value" in visits else False
        flags = visits.select("token", n_patients=pair.is_first_distinct(), n_values=values)
        found = flags.group_by("token").sum()
        self.add_holders(found.select(self._names[found["token"]], "n_patients", "n_values"))

    def add_holders(self, found: pl.DataFrame) -> None:
        """code, n_patients and n_values, of patients who were not counted yet."""
        self._holders = pl.concat([self._holders, found.cast(self._holders.schema)]).group_by("code").sum()

    def codes(self, staging: Staging) -> pl.DataFrame:
        """The rows of `code_facts`, with those for the bins of each lab that has values."""
        # Labels can be released, so one patient's free text must not become a code's name.
        chosen = self._votes.filter(2 * pl.col("len") > pl.col("len").sum().over("written")).drop_nulls()
        labels, system = dict(chosen["written", "label"].rows()) | staging.labels, staging.dataset.codes

        def named(written: str, code: str, kind: Kind, is_alone: bool) -> tuple[str | None, str | None]:
            if kind != "diagnoses":
                return readable(code, kind, labels), kind.capitalize()
            own = labels.get(written) if is_alone else None
            return icd.code_label(code, system) or own, icd.code_chapter(code, system)

        cells = self._tokens.select("written", "code", "kind", pl.col("key").is_unique()).iter_rows()
        names = pl.DataFrame([named(*cell) for cell in cells], _NAMES, orient="row")
        codes = self._tokens.hstack(names).group_by("code").agg(pl.col(*_NAMES, "unmapped", "kind").min())
        codes = codes.join(self._holders, "code")
        labs, label = codes.filter(pl.col("n_values") > 0, kind="labs").drop("n_patients"), pl.col("label")
        bins = (
            labs.with_columns(code=pl.format(bin_token("{}", number), "code"), label=label + f", {name}")
            for number, name in enumerate(FIFTHS, 1)
        )
        return pl.concat([codes, *bins], how="diagonal").drop("n_values").sort("code")
