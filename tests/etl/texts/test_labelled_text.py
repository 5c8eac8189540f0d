import io

import polars as pl
import pytest
from pydantic import ValidationError

from attendb.errors import InputError
from attendb.etl.texts.reading import LONGEST_DOCUMENT
from support.texts import read

FLAGS = "sentences\tADR\tWD\tEF\na\t1\t1\t0\nb\t0\t0\tTRUE\nc\t0\t\t0\nd\t0\t1\t1\n"
THREE_WAY = {"flags": {"side": ["ADR", "WD"], "works": ["EF"]}, "no_flag": "neither"}


def table(folder, content, name="t.csv", **keys):
    return read(folder, {name: content}, format="text", path=name, **keys)


def labelled(documents):
    return [(document.text, document.label) for document in documents]


def workbook():
    file = io.BytesIO()
    pl.DataFrame({"Text": ["café, ok", "NA"], "Label": [1, 0]}).write_excel(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'text,label\n"café, ok",1\nNA,0\n'),
        ("t.csv", "My export\r\n\r\nLabel;TEXT;\r\n1;café, ok;\r\n;;\r\n0;NA;".encode("cp1252")),
        ("t.txt", "sentence\tclass\ncafé, ok\t 1\n NA \t0\n".encode("utf-16")),
        ("t.xlsx", workbook()),
    ],
    ids=["clean", "excel", "utf-16", "workbook"],
)
def test_untidy_tables_read_as_the_clean_one(tmp_path, name, content):
    assert labelled(table(tmp_path, content, name)[0]) == [("café, ok", "1"), ("NA", "0")]


def test_smm4h_task_six(tmp_path):
    rows = (
        'tweet_id\ttweet\tlabel\n1234567890123456789\t"so tired\tSelf_reports\n2\tnews"\tLit-News_mentions\n'
    )
    first, second = table(tmp_path, rows)[0]
    assert (first.document_id, first.text, first.tokenizer) == ("1234567890123456789", '"so tired', "tweet")
    assert second.label == "Lit-News_mentions"


@pytest.mark.parametrize("path", ["s", {"texts": "s/tweets.tsv", "labels": "s/class.tsv"}])
def test_smm4h_task_one_joins_on_the_id(tmp_path, path):
    files = {
        "s/tweets.tsv": "tweet_id\ttweet\n1\ta\n2\tb\n",
        "s/class.tsv": "tweet_id\tlabel\n2\tADE\n1\tNoADE\n2\tADE\n",
    }
    assert labelled(read(tmp_path, files, format="text", path=path)[0]) == [("a", "NoADE"), ("b", "ADE")]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("1\tx\n", "tweets.tsv, row 3: class.tsv has no label"),
        ("1\tx\n2\tx\n3\tx\n", "class.tsv, row 4: tweets.tsv has no text"),
        ("1\tx\n2\tx\n2\ty\n", "class.tsv, row 3: its id has another label"),
    ],
)
def test_a_join_drops_nothing_silently(tmp_path, labels, message):
    files = {"s/tweets.tsv": "tweet_id\ttweet\n1\ta\n2\tb\n", "s/class.tsv": "tweet_id\tlabel\n" + labels}
    with pytest.raises(InputError, match=message):
        read(tmp_path, files, format="text", path="s")


def test_flags_derive_a_label(tmp_path):
    expected = [("a", "side"), ("b", "works"), ("c", "neither")]
    assert labelled(table(tmp_path, FLAGS, several_flags="both", **THREE_WAY)[0]) == [
        *expected,
        ("d", "both"),
    ]
    assert labelled(table(tmp_path, FLAGS, bad_rows="reject", **THREE_WAY)[0]) == expected
    with pytest.raises(InputError, match=r"row 5: .*several_flags"):
        table(tmp_path, FLAGS, **THREE_WAY)
    with pytest.raises(InputError, match="row 3: `EF` is neither 0 nor 1"):
        table(tmp_path, FLAGS.replace("TRUE", "2"), **THREE_WAY)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,p,  ,x", "`text` is empty"),
        ("2,p,Marker,", "`label` is empty"),
        ("2,,Marker,x", "`pathway_id` is empty"),
        ("1,p,Marker,x", "earlier document has its id"),
        (f"2,p,{'Marker ' * (LONGEST_DOCUMENT // 6)},x", "the limit"),
    ],
    ids=["text", "label", "pathway", "repeat", "long"],
)
def test_a_bad_row_stops_the_load_or_is_set_aside(tmp_path, row, message):
    content = f"document_id,pathway_id,text,label\n1,p,a,x\n{row}\n"
    with pytest.raises(InputError, match=f"t.csv, row 3: .*{message}") as error:
        table(tmp_path, content)
    assert "Marker" not in str(error.value)
    documents, load = table(tmp_path, content, bad_rows="reject")
    assert (labelled(documents), load.bad_rows.take()["row"].to_list()) == ([("a", "x")], [3])


def test_made_up_ids_survive_new_rows_and_tell_repeats_apart(tmp_path):
    before = [document.document_id for document in table(tmp_path, "text,label\na,x\na,x\nb,y\n")[0]]
    after = [document.document_id for document in table(tmp_path, "text,label\nnew,x\na,x\na,x\nb,x\n")[0]]
    assert after[1:] == before
    assert len(set(after)) == 4


def test_splits_may_number_their_rows_alike_and_be_globs(tmp_path):
    files = {
        f"{name}.csv": f"document_id,text,label\n{n},{name},x\n"
        for name, n in (("a1", 1), ("a2", 2), ("b", 1))
    }
    documents, _ = read(tmp_path, files, format="text", train="a*.csv", test="b.csv")
    assert [(d.document_id, d.split) for d in documents] == [
        ("1", "train"),
        ("2", "train"),
        ("test:1", "test"),
    ]


def test_renaming_labels_that_are_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"renames nothing.* has 0, 1"):
        table(tmp_path, "text,label\na,1\nb,0\n", labels={"adverse": "1"})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format": "text"}, "give either"),
        ({"format": "text", "path": "a", "test": "b"}, "give either"),
        ({"format": "conll", "path": "a", "tokenizer": "tweet"}, "tokenized already"),
        ({"format": "text", "path": "a", "types": ["x"]}, "means nothing"),
        ({"format": "brat", "path": {"texts": "a", "labels": "b"}}, "no separate file"),
    ],
)
def test_keys_must_suit_the_format(tmp_path, keys, message):
    with pytest.raises(ValidationError, match=message):
        read(tmp_path, **keys)


@pytest.mark.parametrize("header", ["patient_id", "Subject ID", "PERSON_ID", "MRN", "patid", "pathway_id"])
def test_the_usual_names_say_whose_a_document_is(tmp_path, header):
    files = {"a.csv": f"user_id,{header},text,label\nu1,p,one,1\nu2,p,two,0\n"}
    documents, load = read(tmp_path, files, format="text", path="a.csv")
    assert [document.pathway_id for document in documents] == ["p", "p"] and load.names_people


def test_without_ids_equal_texts_share_a_pathway(tmp_path):
    files = {"a.csv": "user_id,text,label\nu1,rash,1\nu2,fine,0\nu3,rash,0\n"}
    (first, other, again), load = read(tmp_path, files, format="text", path="a.csv")
    assert first.pathway_id == again.pathway_id != other.pathway_id and not load.names_people
    assert first.document_id != again.document_id


def test_what_r_and_pandas_write(tmp_path):
    content = "document_id,mrn,text,label,Ward\n1e+05,7.0,NA,None,x\n2,7,b,NA,x\n3,nan,c,a,x\n"
    documents, load = table(tmp_path, content, bad_rows="reject")
    assert [(d.document_id, d.pathway_id, d.text, d.label) for d in documents] == [
        ("100000", "7", "NA", "None")
    ]
    assert list(load.unused_columns) == ["Ward"]
    assert [document.label for document in table(tmp_path, content, missing=[])[0]] == ["None", "NA", "a"]
