"""Makes 0001.tar.xz. It needs the code of that format, commit b840be5031a199471590161897e75d3f0e8aa238:

mkdir -p OLD/attendb && git archive COMMIT | tar -x -C OLD/attendb
PYTHONPATH=OLD:OLD/attendb/tests python tests/formats/make_0001.py
"""

import os
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import attendb
from attendb.schema.migration import revisions
from support.classifiers import save_classifier
from support.releases import AUDIT, write_patients
from support.studies import run
from support.texts import CLASSIFIER, DRUGS, posts
from support.visit_study import STUDY, edit, write_visit_study

RELEASE = '\n[release]\nformats = ["parquet"]\n'
NOTES = """
[models.tone]
kind = "transformers"
name = "classifier"
dataset = "posts"
labels = { adverse = 0, none = 1 }

[audits.words]
model = "tone"
top_k = 2
faithfulness = 0
untrained = false
"""
SWAPPED = '[datasets.swapped]\nformat = "text"\npath = "swapped.csv"\nlabels = { "1" = "adverse" }\n'
PASSWORDS = (
    '[release.postgres]\nurl = "postgresql://me:Summer#MARK@127.0.0.1/bi"\npassword_env = "TypedMARK"\n'
)


def whole(folder):
    """Every kind of result. Its notes name their patient in a column that this format ignored."""
    comparison = '[comparisons.both]\naudits = ["pressure", "imported"]\n'
    toml = STUDY + CLASSIFIER + NOTES + AUDIT + comparison + RELEASE
    save_classifier(folder / "classifier")
    write_visit_study(folder, range(200))
    notes = posts(range(160)).replace("pathway_id", "patient_id")
    run(write_patients(folder, range(14), toml, posts_csv=notes, drugs_txt=DRUGS))


def doubled(folder):
    """Pruning left the triplets of a renamed dataset behind, and their keys were handed out again."""
    study = write_visit_study(folder, range(120), STUDY + RELEASE)
    run(study)
    edit(study, "stays", "admissions")
    attendb.compact(study, prune=True)
    run(study)


def secrets(folder):
    """A failed run stored a note and two passwords."""
    swapped = "text,label\n1,MARK has a rash\n"
    study = write_patients(folder, range(7), SWAPPED + AUDIT + RELEASE + PASSWORDS, swapped_csv=swapped)
    with suppress(attendb.InputError):
        run(study)


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith(("hashes.json", "holder.json")) else member


if revisions() != ["0001"]:
    sys.exit(__doc__)
archive = Path(__file__).resolve().with_name("0001.tar.xz")
with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive, "w:xz", preset=9) as packed:
    os.chdir(scratch)
    for make in (whole, doubled, secrets):
        make(Path(make.__name__))
        packed.add(make.__name__, filter=anonymous)
