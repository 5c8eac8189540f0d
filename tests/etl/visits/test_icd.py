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
        ("714", None, "M06"),
        ("784.0", None, "R51"),
        ("435.9", None, "G45"),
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


def test_injuries_and_newer_codes_in_icd9():
    codes = ["S72.0", "S72.001A", "S72.001D", "N18.30", "M54.50", "I48.20", "S06.5", "S52.5", "S82.6"]
    tokens = ["820", "820", "V54", "585", "724", "427", "852", "813", "824"]
    assert [icd.normalise_code(code, "icd9") for code in codes] == tokens


@pytest.mark.parametrize(("version", "codes"), [(9, "icd9"), (10, "icd10")])
def test_every_listed_code_has_its_own_category(version, codes):
    for code in icd.listed_codes(version):
        category = code[: 4 if version == 9 and code[0] == "E" else 3]
        dotted = f"{category}.{code[len(category) :]}"
        assert (
            icd.normalise_code(code, codes, version) == icd.normalise_code(dotted, codes, version) == category
        )


def test_no_shortened_injury_leaves_its_chapter():
    injuries = {code[:length] for code in icd.listed_codes(10) if code[0] in "ST" for length in (3, 4, 5)}
    tokens = {code: icd.normalise_code(code, "icd9") for code in injuries}
    # A burn or a poisoning may go to an external cause, and some adverse effects are diseases in ICD-9.
    assert [code for code, token in tokens.items() if code[0] == "S" and not "800" <= token <= "999"] == []
    assert [code for code, token in tokens.items() if token[0] == "V"] == []


def test_a_code_newer_than_the_map_is_unmapped_only_with_its_parents():
    known = icd._equivalents(10)
    for code in icd.listed_codes(10) - known.keys():
        parent = next((code[:length] for length in (6, 5, 4, 3) if code[:length] in known), None)
        assert icd.normalise_code(code, "icd9", 10) == (known.get(parent) or f"ICD10:{code}")
    assert (
        sum(icd.normalise_code(code, "icd9", 10).startswith("ICD10:") for code in icd.listed_codes(10)) < 900
    )


def test_the_categories_that_change_chapter_are_those_that_the_who_moved():
    letters = {title: letters for letters, title in icd._ICD9_CHAPTERS.values()}
    tokens = {code: icd.normalise_code(code, "icd10", 9) for code in icd._titles(9) if code[0] != "V"}
    moved = {
        f"{code}>{token}"
        for code, token in tokens.items()
        if len(token) == 3 and token[0] not in letters[icd.code_chapter(code, "icd9")]
    }
    # Sore throat, sarcoidosis, gout, lipidoses, transient ischaemia, vasculitis, haemorrhoids and the jaws.
    assert (
        " ".join(sorted(moved)) == "034>J02 135>D86 274>M10 330>E75 435>G45 446>M31 455>K64 524>M26 526>M27"
    )


def test_every_category_lies_in_its_block_or_extends_it():
    for category in icd.expand_code("A00-Z99", "icd10"):
        block, fellow = icd.code_block(category), icd._FELLOWS.get(category, category)
        assert icd.code_chapter(category, "icd10") == icd.code_chapter(fellow, "icd10") is not None
        assert block is None or block[:3] <= fellow <= block[-3:]
        assert block or category not in icd._who_categories()
    blocks = {code: icd.code_block(code) for code in ("E08", "G89", "M1A", "A90", "O09", "R97")}
    assert list(blocks.values()) == ["E10-E14", "G90-G99", "M05-M14", "A92-A99", None, None]
