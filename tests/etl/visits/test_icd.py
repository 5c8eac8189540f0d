import pytest

from attendb.etl.visits import icd


@pytest.mark.parametrize(
    "code", ["I10", "i10", " I10 ", "I10.0", "I100", "I10.90", "I10,0", "I10.-", "I10*", "I10 G"]
)
def test_only_the_category_counts(code):
    assert icd.normalise_code(code, "icd10") == "I10"


@pytest.mark.parametrize(
    ("code", "version", "token"),
    [
        ("4019", None, "I10"),
        ("250.00", None, "E11"),
        ("250.01", None, "E10"),
        ("250", None, "E11"),
        ("0389", None, "A41"),
        ("38.9", None, "A41"),
        ("650", None, "O80"),
        ("V103", 9, "Z85"),
        ("V103", 10, "V10"),
        ("V103", None, "V10"),
        ("E849.0", None, "Y92"),
        ("S72.001A", None, "S72"),
        ("365.70", None, "ICD9:36570"),
        ("V6441", 9, "ICD9:V6441"),
        ("I10", 9, "ICD9:I10"),
        ("4019", 10, "4019"),
        ("A41", icd.NOT_ICD, "A41"),
    ],
)
def test_versions_and_the_map(code, version, token):
    assert icd.normalise_code(code, "icd10", version) == token
    assert icd.normalise_code(token, "icd10") == token or version == 10


@pytest.mark.parametrize(
    "text", ["NA", "195662009", "I10 E11", "I10,E11", "I10E11", "D55-D59", "B12 deficiency"]
)
def test_other_text_is_never_cut_to_a_category(text):
    assert icd.normalise_code(text, "icd10") == text
    assert not icd.is_category(text, "icd10")
    assert (icd.code_label(text, "icd10"), icd.code_chapter(text, "icd10"), icd.code_block(text)) == (
        None,
    ) * 3


def test_icd9_categories_and_verbatim_codes():
    codes = ["401.9", "0389", "v27.0", "E8490", "I10"]
    assert [icd.normalise_code(code, "icd9") for code in codes] == ["401", "038", "V27", "E849", "401"]
    assert [icd.normalise_code(code, "verbatim") for code in codes] == codes


def test_which_codes_could_be_of_either_version():
    versions = {code: icd.possible_versions(code) for code in ("V103", "E871", "E119", "E039", "4019", "NA")}
    assert versions == {"V103": [9, 10], "E871": [9, 10], "E119": [10], "E039": [10], "4019": [9], "NA": []}


def test_a_range_is_its_categories():
    assert icd.expand_code("o80 – O84", "icd10") == ["O80", "O81", "O82", "O83", "O84"]
    assert icd.expand_code("401-403", "icd9") == ["401", "402", "403"]
    assert icd.expand_code("I10.-", "icd10") == ["I10"]
    assert icd.expand_code("O80-O84", "verbatim") == ["O80-O84"]


def test_labels_chapters_and_blocks():
    assert icd.code_label("I10", "icd10") == "Essential (primary) hypertension"
    assert icd.code_label("E08", "icd10") == "Diabetes mellitus due to underlying condition"
    assert icd.code_label("I84", "icd10") == "Haemorrhoids"
    assert icd.code_label("ICD9:36570", "icd10") == "Glaucoma stage, unspecified"
    assert icd.code_label("I10", "verbatim") is None
    circulatory = "Diseases of the circulatory system"
    assert icd.code_chapter("I10", "icd10") == icd.code_chapter("I16", "icd10") == circulatory
    assert icd.code_chapter("401", "icd9") == circulatory
    assert icd.code_block("I12") == "I10-I15"
