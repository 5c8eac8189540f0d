import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from attendb.errors import InputError
from support.studies import rows, run, write_study
from support.texts import mentions, read

WORDS = ["a", "b", "c", "d", "e", "f"]


def conll(folder, text, **keys):
    return read(folder, {"x.tsv": text}, format="conll", path="x.tsv", **keys)


def lines(words, tags):
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True))


@pytest.mark.parametrize(
    "tags",
    ["I-G I-G B-G O I-D I-G", "B-G I-G B-G O B-D B-G", "B-G E-G S-G O S-D S-G", "B-G L-G U-G O U-D U-G"],
)
def test_every_scheme_gives_the_same_mentions(tmp_path, tags):
    (document,), _ = conll(tmp_path, lines(WORDS, tags.split()))
    assert mentions(document) == [("a b", "G"), ("c", "G"), ("e", "D"), ("f", "G")]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["O", *(f"{p}-{t}" for p in "BIES" for t in "GD")]), min_size=6, max_size=6))
def test_any_tag_sequence_reads_as_seqeval_reads_it(tmp_path, tags):
    (document,), _ = conll(tmp_path, lines(WORDS, tags))
    assert mentions(document) == [(" ".join(WORDS[a : b + 1]), label) for label, a, b in get_entities(tags)]


def test_marks_are_tokens_and_remarks_are_not(tmp_path):
    text = (
        '-DOCSTART- -X- O\r\n\r\n# text = vitamin B\r\n"  NN  O\r\n# NN B-G\r\n \r\n\r\nNew York\tB\r\n#\tI'
    )
    documents, _ = conll(tmp_path, text.encode("utf-16"))
    assert [(d.text, d.row, mentions(d)) for d in documents] == [
        ('" #', 4, [("#", "G")]),
        ("New\xa0York #", 8, [("New\xa0York #", "mention")]),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b\tX-G", "unknown tag 'X-G'"),
        ("b\tGENE", "unknown tag 'GENE'"),
        ("#\t0", "tag '0'"),
        ("b", "one column"),
    ],
)
def test_a_bad_line_stops_the_load_or_rejects_its_sentence(tmp_path, line, message):
    text = f"z\tO\n\na\tO\n{line}\n"
    with pytest.raises(InputError, match=rf"x\.tsv, row 4: .*{message}"):
        conll(tmp_path, text)
    documents, load = conll(tmp_path, text, bad_rows="reject")
    assert [document.text for document in documents] == ["z"]
    assert load.bad_rows.take()["row"].to_list() == [4]


@pytest.mark.parametrize("bad_rows", ["stop", "reject"])
def test_prose_is_refused_without_being_quoted(tmp_path, bad_rows):
    with pytest.raises(InputError, match="unknown tag") as error:
        conll(tmp_path, "The patient is Marker\n", bad_rows=bad_rows)
    assert "Marker" not in str(error.value)


@pytest.mark.parametrize(
    ("path", "text", "groups"),
    [
        (
            "a.conll",
            "-DOCSTART- -X- O\n\nTook O\n\nNo O\n\n-DOCSTART- -X- O\nStopped O\n\nNo O\n",
            [0, 0, 2, 2],
        ),
        ("a.conll", "-DOCSTART- -X- O\n\nTook O\n\nNo O\n", [0, 1]),
        ("*.conll", "-DOCSTART- -X- O\n\nTook O\n\nNo O\n", [0, 0]),
    ],
    ids=["two notes", "a corpus with a heading", "a note a file"],
)
def test_the_sentences_of_one_note_share_a_pathway(tmp_path, path, text, groups):
    documents, load = read(tmp_path, {"a.conll": text}, format="conll", path=path)
    pathways = [document.pathway_id for document in documents]
    assert [pathways.index(pathway) for pathway in pathways] == groups and not load.names_people


@pytest.mark.parametrize("separator", ["\t", " "])
def test_numbered_tokens(tmp_path, separator):
    text = "1 Took O\n2 folic B-Drug\n3 acid I-Drug\n\n1 No O\n2 rash B-Sign\n".replace(" ", separator)
    documents, _ = conll(tmp_path, text)
    assert [mentions(document) for document in documents] == [[("folic acid", "Drug")], [("rash", "Sign")]]
    documents, _ = conll(tmp_path, "1 CD O\n\ntablet NN O\n".replace(" ", separator))
    assert [document.text for document in documents] == ["1", "tablet"]


def test_a_token_that_is_a_space(tmp_path):
    tags = ["O", "O", "B-D", "I-D", "I-D", "I-D", "B-D"]
    (document,), load = conll(tmp_path, lines(["Took", " ", "folic", " ", "acid", " ", " "], tags))
    assert (document.text, mentions(document)) == ("Took folic acid", [("folic acid", "D")])
    assert load.counts["blank tokens, skipped"] == 4


@pytest.mark.parametrize(
    ("sentences", "broken"),
    [
        (["S-D O B-D", "E-D O"], 2),
        (["B-D O B-D I-G"], 1),
        (["I-D O I-D B-D I-G"], 0),
        (["B-D I-D E-D S-G"], 0),
    ],
)
def test_broken_sequences_are_counted(tmp_path, sentences, broken):
    text = "\n".join(lines(WORDS[: len(tags.split())], tags.split()) for tags in sentences)
    assert conll(tmp_path, text)[1].counts["tags that break their sequence"] == broken


def test_a_run_warns_of_broken_sequences(tmp_path):
    toml = '[datasets.d]\nformat = "conll"\npath = "x.txt"\n'
    study = write_study(tmp_path, toml, x_txt="zinc S-D\nfolic B-D\n\nacid E-D\n")
    run(study)
    assert rows(study, "SELECT topic FROM cautions") == [("broken_tags",)]
