"""mi-RIM with few labels, against words alone, lookup alone and its encoder fine-tuned.

    python -m benchmarks.few_labels FOLDER

It prints the figures of docs/results.md. An interrupted run goes on where it stopped.
"""

import hashlib
import json
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

import attendb
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.reading import read_documents
from attendb.etl.texts.settings import TextDataset
from attendb.etl.texts.text_load import TextLoad
from attendb.etl.texts.tokens import tokenize
from attendb.models.mirim.document import Document, Span
from attendb.models.mirim.scores import pooled, strict_counts
from benchmarks.fine_tuning import fine_tune

DATA = Path("../shared/data").absolute()
CORPORA = {"chemicals": "text/bc5cdr/chem-conll", "genes": "text/bc2gm/conll"}
SIZES = [200, 1000]
SAMPLES = {"train": 1000, "devel": 200, "test": 1000}
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEEDS = [0, 1, 2]
FINE_TUNING_EPOCHS = {200: 15, 1000: 4}
RATES = (1e-4, 2e-4, 4e-4)
"""Dev picks one with the fewest sentences, and it is kept for more."""

_LISTS = DATA / "gazetteers"
_BRANDS = f'format = "table", path = "{_LISTS}/drug_brands/drugs_dictionary_mesh.csv"'
LISTS = {
    "chemicals": f"""format = "drugbank", path = "{_LISTS}/drugbank/drugbank vocabulary.csv", \
        exclude = ["water"], also = [{{ {_BRANDS}, columns = ["Synonyms"], separator = "|" }}]""",
    "genes": f'format = "ncbi-gene", path = "{_LISTS}/ncbi_gene/Homo_sapiens.gene_info.gz"',
}
SCORES = """
    SELECT n_train, variant, subset, f1, f1_sd, delta_f1, low, high FROM variant_scores
    WHERE variant <> 'taken away' AND subset IN ('all', 'unseen')"""
STUDY = f"""
[datasets.d]
format = "conll"
train = "train.conll"
dev = "devel.conll"
test = "test.conll"

[ablations.a]
model = "m"

[models.m]
kind = "mirim"
dataset = "d"
seeds = {SEEDS}
score_splits = ["dev"]
width = 48
dropout = 0.5
batch_size = 16
learning_rate = 0.005
modules.word = {{ kind = "encoder", name = "{ENCODER}" }}
"""


def sample(corpus: str) -> dict[str, list[RawDocument]]:
    """Distinct sentences of each published split, in the order in which a learning curve takes them."""
    found, taken = {}, set()
    for split, size in SAMPLES.items():
        dataset = TextDataset(format="conll", path=str(DATA / CORPORA[corpus] / f"{split}.tsv"))
        distinct = {
            d.text: d for d in reversed(list(read_documents(TextLoad(dataset)))) if d.text not in taken
        }
        ordered = sorted(
            distinct.values(), key=lambda d: hashlib.md5(f"0:sample:{d.document_id}".encode()).digest()
        )
        found[split] = ordered[:size]
        taken |= {document.text for document in found[split]}
    return found


def _tokenized(raw: RawDocument) -> Document:
    tokens = tokenize(raw.text, "spaces")
    return Document([token.text for token in tokens], [token[1:] for token in tokens], spans=raw.spans)


def write_study(folder: Path, splits: Mapping[str, Sequence[RawDocument]], more: str) -> Path:
    folder.mkdir(exist_ok=True)
    for split, documents in splits.items():
        lines = []
        for document in map(_tokenized, documents):
            for token, (start, _) in zip(document.tokens, document.offsets, strict=True):
                tags = (
                    f"{'BI'[span.start < start]}-{span.label}"
                    for span in document.spans
                    if span.start <= start < span.end
                )
                lines.append(f"{token}\t{next(tags, 'O')}")
            lines.append("")
        (folder / f"{split}.conll").write_text("\n".join(lines))
    (folder / "study.toml").write_text(STUDY + more)
    return folder / "study.toml"


def with_sources(folder: Path, corpus: str, size: int) -> Path:
    """The paper's four modules, at k = 2."""
    more = f"""
        words_alone = true
        modules.morph = {{ kind = "morphology" }}
        modules.list = {{ kind = "gazetteer", {LISTS[corpus]} }}
        modules.pos = {{ kind = "pos" }}"""
    splits = sample(corpus)
    return write_study(folder / f"{corpus}-{size}", splits | {"train": splits["train"][:size]}, more)


def with_controls(folder: Path) -> Path:
    """On 200 sentences of chemicals: a list of the right answers, one of random words, and one that matches nothing."""
    splits = sample("chemicals")
    more = """
        modules.gold = { kind = "gazetteer", path = "gold.txt", case = "exact" }
        modules.random = { kind = "control" }
        modules.empty = { kind = "gazetteer", path = "empty.txt" }"""
    study = write_study(folder / "controls", splits | {"train": splits["train"][:200]}, more)
    gold = {
        d.text[span.start : span.end] for documents in splits.values() for d in documents for span in d.spans
    }
    study.with_name("gold.txt").write_text("\n".join(sorted(gold)))
    study.with_name("empty.txt").write_text("matches no sentence")
    return study


def _f1(answers: Sequence[Sequence[Span]], test: Sequence[RawDocument], seen: set[str]) -> float:
    """Over the mentions, gold or predicted, whose text is not among `seen`."""

    def kept(spans: Sequence[Span], text: str) -> set[Span]:
        return {span for span in spans if text[span.start : span.end].lower() not in seen}

    pairs = zip(answers, test, strict=True)
    return pooled(strict_counts(kept(spans, d.text), kept(d.spans, d.text)) for spans, d in pairs)["f1"]


def fine_tuned(folder: Path, corpus: str, size: int) -> list[dict[str, float]]:
    """The scores of each seed."""
    path = folder / f"fine-tuned-{corpus}-{size}.json"
    if not path.exists():
        train, dev, test = sample(corpus).values()
        splits = [[*map(_tokenized, split)] for split in (train[:size], dev, test)]
        seen = {d.text[span.start : span.end].lower() for d in train[:size] for span in d.spans}
        fewest = min(FINE_TUNING_EPOCHS)
        rates = RATES if size == fewest else [fine_tuned(folder, corpus, fewest)[0]["rate"]]
        scores = [
            {"rate": fit.rate, "all": _f1(fit.answers, test, set()), "unseen": _f1(fit.answers, test, seen)}
            for fit in fine_tune(ENCODER, splits, rates, FINE_TUNING_EPOCHS[size], SEEDS)
        ]
        path.write_text(json.dumps(scores))
    return list(json.loads(path.read_text()))


def _ran(study: Path, query: str) -> pl.DataFrame:
    attendb.run(study)
    return attendb.sql(study.with_name("warehouse.duckdb"), query)


def scores(folder: Path, corpus: str, size: int) -> pl.DataFrame:
    ours = _ran(with_sources(folder, corpus, size), SCORES)
    rival = [
        (size, "fine-tuned", subset, statistics.mean(found), statistics.stdev(found))
        for subset in ("all", "unseen")
        for found in [[seed[subset] for seed in fine_tuned(folder, corpus, size)]]
    ]
    both = pl.concat([ours, pl.DataFrame(rival, ours.columns[:5], orient="row")], how="diagonal_relaxed")
    return both.with_columns(corpus=pl.lit(corpus))


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    found = pl.concat(scores(folder, corpus, size) for corpus in CORPORA for size in SIZES)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3):
        print(found.sort("corpus", "n_train", "subset", "variant"))
        print(
            _ran(
                with_controls(folder),
                "SELECT module, delta_f1, low, high, finding FROM source_value ORDER BY 2",
            )
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
