import pytest
from hypothesis import given
from hypothesis import strategies as st

from attendb.errors import InputError, StudyError
from support.texts import mentions, read

BC2 = {
    "c/x.in": "S1 Raised  alpha fetoprotein levels\nS2 Nothing here\n",
    "c/GENE.eval": "S1|6 21|alpha fetoprotein\n",
    "c/ALTGENE.eval": "S1|11 21|fetoprotein\n",
}
BC7 = (
    "tweet_id\tuser_id\tcreated_at\ttext\tstart\tend\tspan\tdrug\n"
    '1\t9\t2020\t "Zantac and #paxil\t2\t8\tZantac\tzantac\n'
    "2\t9\t2020\tthe meds came\t-\t-\t-\t-\n"
    '1\t9\t2020\t "Zantac and #paxil\t14.0\t19.0\tpaxil\tpaxil\n'
)
PUBTATOR = (
    "7|t|Lithium | tremor.\n7|a|Then aspirin.\n7\t0\t7\tLithium\tChemical\tD1\n7\t10\t16\ttremor\tDisease\tD2\n"
    "7\t23\t30\taspirin\tChemical\tD3\n7\tCID\tD1\tD2\n\n8|t|Empty.\n8|a|\n"
)
BRAT = {
    "b/one.txt": "Left and\nright knee pain",
    "b/one.ann": "T1\tSite 0 4;15 19\tLeft knee\nT2\tEffect 9 24\tright knee pain\nE1\tEffect:T2\n#1\tNote T1\tx",
    "b/annotation.conf": "[entities]",
}


def test_biocreative_two_offsets_skip_white_space_and_include_their_end(tmp_path):
    (first, second), _ = read(tmp_path, BC2, format="biocreative", path="c")
    assert (first.document_id, mentions(first)) == ("S1", [("alpha fetoprotein", "GENE")])
    assert [first.text[start:end] for start, end, _ in first.alternatives] == ["fetoprotein"]
    assert (second.spans, second.alternatives) == ((), ())


def test_biocreative_two_files_of_any_name_and_without_alternatives(tmp_path):
    files = {"s.txt": BC2["c/x.in"], "m.txt": BC2["c/GENE.eval"]}
    (first, _), _ = read(tmp_path, files, format="biocreative", path={"texts": "s.txt", "labels": "m.txt"})
    assert (len(first.spans), first.alternatives) == (1, None)


def test_biocreative_seven_gathers_the_rows_of_a_tweet(tmp_path):
    keys = {"format": "biocreative", "path": "t.tsv", "columns": {"pathway_id": "user_id"}}
    (first, second), _ = read(tmp_path, {"t.tsv": BC7}, **keys)
    assert mentions(first) == [("Zantac", "drug"), ("paxil", "drug")]
    assert (second.document_id, second.pathway_id, second.spans, second.tokenizer) == ("2", "9", (), "tweet")


def test_pubtator_keeps_the_chosen_types_and_counts_the_rest(tmp_path):
    keys = {"format": "pubtator", "path": "p.txt", "types": ["Chemical"], "labels": {"Chemical": "drug"}}
    (first, second), load = read(tmp_path, {"p.txt": PUBTATOR}, **keys)
    assert mentions(first) == [("Lithium", "drug"), ("aspirin", "drug")]
    assert second.spans == ()
    assert (
        load.counts["mentions of other types, left out"]
        == load.counts["lines that are not mentions, skipped"]
        == 1
    )


def test_a_type_that_no_mention_has_is_refused(tmp_path):
    with pytest.raises(StudyError, match=r"type chemical. The dataset has Chemical, Disease"):
        read(tmp_path, {"p.txt": PUBTATOR}, format="pubtator", path="p.txt", types=["chemical"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("path", ["b", "b/*.ann"])
def test_brat_nested_and_discontinuous_mentions_whatever_became_of_the_line_ends(tmp_path, line_end, path):
    files = {name: text.replace("\n", line_end) for name, text in BRAT.items()}
    (document,), _ = read(tmp_path, files, format="brat", path=path)
    assert document.document_id == "one"
    assert mentions(document) == [("Left", "Site"), ("right knee pain", "Effect"), ("knee", "Site")]


def test_brat_text_without_annotations_is_not_taken_for_one_without_mentions(tmp_path):
    with pytest.raises(InputError, match=r"two\.txt.*no \.ann file"):
        read(tmp_path, BRAT | {"b/two.txt": "More"}, format="brat", path="b")


@pytest.mark.parametrize(
    ("format", "name", "right", "wrong", "row", "message"),
    [
        ("biocreative", "c/GENE.eval", "6 21", "6 22", 1, "offsets disagree"),
        ("biocreative", "c/GENE.eval", "6 21", "6 99", 1, "within the text"),
        ("biocreative", "c/GENE.eval", "S1", "S9", 1, "no sentence has its id"),
        ("biocreative", "c/ALTGENE.eval", "11 21", "11-21", 1, "start end"),
        ("biocreative", "c/x.in", "S2", "S1", 2, "earlier sentence"),
        ("biocreative", "t.tsv", "\t2\t8", "\t1\t7", 2, "offsets disagree"),
        ("biocreative", "t.tsv", "\t2\t8", "\t-\t8", 2, "whole numbers"),
        ("biocreative", "t.tsv", "paxil\t14", "paxil!\t14", 4, "another text"),
        ("pubtator", "p.txt", "23\t30", "22\t29", 5, "offsets disagree"),
        ("pubtator", "p.txt", "7\t10", "9\t10", 4, "title line"),
        ("pubtator", "p.txt", "\t10\t16\t", "\t10\t1x\t", 4, "parted by tabs"),
        ("brat", "b/one.ann", "9 24", "10 24", 2, "offsets disagree"),
        ("brat", "b/one.ann", "9 24", "24 9", 2, "in order"),
        ("brat", "b/one.ann", "T2\t", "T2 ", 2, "not a BRAT line"),
    ],
)
def test_a_bad_row_stops_the_load_or_is_set_aside(tmp_path, format, name, right, wrong, row, message):
    files = BC2 | BRAT | {"t.tsv": BC7, "p.txt": PUBTATOR}
    files[name] = files[name].replace(right, wrong)
    keys = {"format": format, "path": name.partition("/")[0]}
    with pytest.raises(InputError, match=f"{name}, row {row}: .*{message}"):
        read(tmp_path, files, **keys)
    documents, load = read(tmp_path, files, bad_rows="reject", **keys)
    assert documents
    assert load.bad_rows.take().select("file", "row").rows() == [(str(tmp_path / name), row)]


@pytest.mark.parametrize("offsets", ["6 13", "5 12"])
def test_brat_may_count_the_byte_order_mark(tmp_path, offsets):
    files = {"b/a.txt": "\ufeffTook aspirin.", "b/a.ann": f"\ufeffT1\tDrug {offsets}\taspirin\r\n"}
    (document,), _ = read(tmp_path, files, format="brat", path="b")
    assert (document.text, mentions(document)) == ("Took aspirin.", [("aspirin", "Drug")])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_carriage_return_in_a_brat_quote(tmp_path, end):
    marks = f"T1\tPart 5 10;11 15\tleft\r knee{end}T2\tSign 0 4\tSore{end}"
    (document,), _ = read(
        tmp_path, {"b/a.txt": "Sore left\r\nknee", "b/a.ann": marks}, format="brat", path="b"
    )
    assert [text.strip() for text, _ in mentions(document)] == ["Sore", "left", "knee"]


ROWS = {  # for each format: its first row, and a row that is good, repeated, skipped or bad
    "text": (
        "document_id,text,label\n0,zinc,a\n",
        ["{n},zinc,a", "0,zinc,a", "{n},zinc,NA", '{n},"zinc', "{n},,a"],
    ),
    "conll": ("zinc\tO\n\n", ["zinc\tO\n", "zinc\tX\n", "zinc\n"]),
    "pubtator": (
        "0|t|zinc\n",
        ["0\t0\t4\tzinc\tD", "0\t0\t3\tzinc\tD", "0\tCID\ta\tb", "0|t|zinc", "{n}|t|x"],
    ),
    "brat": ("", ["T{n}\tD 0 4\tzinc", "T{n}\tD 0 3\tzinc", "R{n}\tx", "junk"]),
    "biocreative": ("", ["0|0 3|zinc", "0|0 2|zinc", "1|0 3|zinc", "junk"]),
}


@pytest.mark.parametrize("format", ROWS)
@given(data=st.data())
def test_every_row_is_kept_or_counted(tmp_path, format, data):
    first, kinds = ROWS[format]
    rows = data.draw(st.lists(st.sampled_from(kinds), max_size=8))
    content = first + "".join(f"{row.format(n=n)}\n" for n, row in enumerate(rows, 1))
    files = {
        "brat": {"in/a.txt": "zinc", "in/a.ann": content},
        "biocreative": {"in/a.in": "0 zinc", "in/GENE.eval": content},
    }.get(format, {"in/a": content})
    _, load = read(tmp_path, files, format=format, path="in", bad_rows="reject")
    assert load.counts.total() + len(load.bad_rows.take()) == 1 + len(rows)
