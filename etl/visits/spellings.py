"""What the code cells of one dataset or file say. What a cell leaves open, the others settle."""

import re
from collections.abc import Collection, Mapping
from itertools import chain

from attendb.errors import InputError
from attendb.etl.visits import icd

Cell = tuple[str, int | None]
"""A code as written, and the ICD version that its row gives."""

_BETWEEN = re.compile(r"[\s;,|/+†*]+")
_READ_CODE = re.compile(r"(?=.{5}(\w\w)?$)[A-Za-z\d]{1,4}\.+(\w\w)?")  # H33.., with or without its term code
_NUMBERS = (
    "the ICD-9 codes seem to have been stored as numbers, which makes them ambiguous: "
    "389 (hearing loss) may have been 0389 (sepsis). Export them as text, or with their dots"
)
_EITHER = (
    "this V or E code could be ICD-9 or ICD-10 (V103 is in both), and the other codes are of both versions. "
    "Set icd_version = 9 or 10 to say which such codes are"
)


def _codes_in(cell: str) -> list[str]:
    """The codes of `E11;I10` or `J21.8 B95.6`. The comma of `J45,909` is a dot."""
    parts = [part for part in _BETWEEN.split(cell) if part]
    if re.fullmatch(r"[A-Z]\S+ \d{3}", cell) and cell[0] not in "VE":  # I10 100 is a code and a number
        return [cell]
    is_one = icd.possible_versions(cell) and not re.search(r",[A-Z]\d\d", cell)
    return parts if len(parts) > 1 and not is_one and all(map(icd.possible_versions, parts)) else [cell]


def _as_written(written: str, given: int | None) -> list[Cell]:
    # As pandas writes a column of SNOMED codes with a gap in it.
    text = re.sub(r"^(\d{6,})\.0$", r"\1", written)
    return [(code, None) for code in (_codes_in(text) if given else [text])]


def _read_codes(codes: Collection[str]) -> set[str]:
    """The Read codes among these. `H33..` is asthma; where many are padded so, `H3300` is no ICD code either."""
    padded = {code for code in codes if _READ_CODE.fullmatch(code) and re.search(r"\.\.|^.{4}\.", code)}
    many = len(padded) > len(codes) / 10
    return padded | {code for code in codes if many and len(code) == 5 and code.isalnum()}


def _without_zeros(codes: Collection[str]) -> set[str]:
    """The ICD-9 codes that show a column to have been numbers: 389 is no full code, but 0389 is."""
    digits, listed = [code for code in codes if code.isdecimal()], icd.listed_codes(9)
    if any(code[0] == "0" for code in digits) or not any(len(code) > 3 and code in listed for code in digits):
        return set()
    return {code for code in digits if code not in listed and {f"0{code}", f"00{code}"} & listed}


def _split(cells: Collection[Cell], stated: int | None) -> dict[Cell, list[Cell]]:
    """Each cell's codes, with the version that its row gives or that marks a Read code."""
    read = set() if stated else _read_codes([written for written, given in cells if given is None])
    floats = any(re.fullmatch(r"\d{4,5}\.0", written) for written, _ in cells)  # so 389.0 has no dot

    def parts(written: str, given: int | None) -> list[Cell]:
        version = icd.NOT_ICD if given is None and written in read else given
        text = re.sub(r"^(\d+)\.0$", r"\1", written) if floats else written
        return [(code, version) for code in ([text] if version == icd.NOT_ICD else _codes_in(text))]

    return {cell: parts(*cell) for cell in cells}


def _version(code: str, stated: int | None, shown: set[int], default: int) -> int | None:
    """Of a code whose row gives none. `shown` are the versions that the other codes leave no doubt of."""
    possible = icd.possible_versions(code)
    if possible == [10] or (len(possible) == 1 and not stated):  # I10 is no slip for an ICD-9 code
        return possible[0]
    if stated or not shown:
        return stated or default
    if not possible:
        return 9 if 9 in shown and _with_zeros(code, 9) != code else default
    fitting = [*shown] if len(shown) == 1 else [each for each in possible if icd.is_listed(code, each)]
    return fitting[0] if len(fitting) == 1 else None


def _with_zeros(code: str, version: int | None) -> str:
    """No ICD-9 category has under three digits, so 38 is 038."""
    is_short = version == 9 and len(code) < 3 and icd.is_category(code.zfill(3), "icd9")
    return code.zfill(3) if is_short else code


def read_cells(
    cells: Mapping[Cell, str], codes: icd.Codes, stated: int | None, cure: str = ""
) -> dict[Cell, list[Cell]]:
    """Each cell's codes with their versions. `cells` says where each first stands, and `stated` is `icd_version`."""
    if codes == "verbatim":
        return {cell: _as_written(*cell) for cell in cells}
    found = _split(cells, stated)
    parts = set(chain(*found.values()))

    def refuse(faulty: set[str], problem: str) -> None:
        for cell, own in found.items() if faulty else ():
            if not faulty.isdisjoint(dict(own)):
                raise InputError(f"{cells[cell]}: {problem}.")

    maybe_nine = [code for code, given in parts if (stated if given is None else given) in (9, None)]
    refuse(_without_zeros(maybe_nine), _NUMBERS)
    possible = (icd.possible_versions(code) if given is None else [given] for code, given in parts)
    shown = {versions[0] for versions in possible if len(versions) == 1} - {icd.NOT_ICD}
    versions = {
        (code, given): _version(code, stated, shown, icd.VERSION[codes]) if given is None else given
        for code, given in parts
    }
    refuse({code for (code, _), version in versions.items() if version is None}, _EITHER + cure)
    settled = {part: (_with_zeros(part[0], version), version) for part, version in versions.items()}
    return {cell: [settled[part] for part in own] for cell, own in found.items()}
