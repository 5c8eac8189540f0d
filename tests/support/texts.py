"""Reading small text corpora, and small mi-RIM studies."""

import random

from attendb.etl.texts.reading import read_documents
from attendb.etl.texts.settings import TextDataset
from attendb.etl.texts.text_load import TextLoad

CLASSIFIER = """
[datasets.posts]
format = "text"
path = "posts.csv"

[models.m]
kind = "mirim"
dataset = "posts"
k = 1
width = 8
epochs = 2
learning_rate = 0.03
modules.word = { kind = "embedding" }
modules.drug = { kind = "gazetteer", path = "drugs.txt" }

[ablations.a]
model = "m"
split = "all"
"""
DRUGS = "paxil\ncipro\nvitamin d\n"


def read(folder, files=None, **section):
    """Write `files` (text or bytes, by name) and read them as a dataset. Returns the documents and the load."""
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    load = TextLoad(TextDataset.model_validate(section, context={"folder": folder}))
    return list(read_documents(load)), load


def mentions(document):
    return [(document.text[start:end], label) for start, end, label in document.spans]


def posts(numbers):
    """A table for CLASSIFIER. Each post depends on its number alone; most that name a drug are adverse."""
    lines = ["document_id,pathway_id,text,label"]
    for number in numbers:
        draw = random.Random(number)
        words = draw.choices(["i", "took", "some", "today", "felt", "fine", "tea"], k=draw.randint(2, 6))
        drug = draw.random() < 0.4
        if drug:
            words.insert(draw.randrange(len(words)), draw.choice(DRUGS.splitlines()))
        label = "adverse" if drug != (draw.random() < 0.15) else "none"
        lines.append(f"d{number:03},p{number // 2},{' '.join(words)},{label}")
    return "\n".join(lines) + "\n"
