"""What the code cells of one dataset or file say. What a cell leaves open, the others settle."""

import re
from collections.abc import Callable, Collection

from attendb.errors import InputError
from attendb.etl.visits import icd

Cell = tuple[str, int | None]
"""A code as written, and the ICD version that its row gives."""

_BETWEEN = re.compile(r"[\s;,|/+†*]+")
_READ_CODE = re.compile(r"(?=.{5}(\w\w)?$)[A-Za-z\d]{1,4}\.+(\w\w)?")  # H33.., with or without its term code


def _codes_in(cell: str) -> list[str]:
    """The codes of `E11;I10` or `J21.8 B95.6`. The comma of `J45,909` is a dot."""
    parts = [part for part in _BETWEEN.split(cell) if part]
    if re.fullmatch(r"[A-Z]\S+ \d{3}", cell) and cell[0] not in "VE":  # I10 100 is a code and a number
        return [cell]
    is_one = icd.possible_versions(cell) and not re.search(r",[A-Z]\d\d", cell)
    return parts if len(parts) > 1 and not is_one and all(map(icd.possible_versions, parts)) else [cell]


def _read_codes(codes: Collection[str]) -> set[str]:
    """The Read codes among these. `H33..` is asthma; where many are padded so, `H3300` is no ICD code either."""
    padded = {code for code in codes if _READ_CODE.fullmatch(code) and re.search(r"\.\.|^.{4}\.", code)}
    many = len(padded) > len(codes) / 10
    return padded | {code for code in codes if many and len(code) == 5 and code.isalnum()}


def _without_zeros(codes: Collection[str]) -> list[str]:
    """The ICD-9 codes that show a column to have been numbers: 389 is no full code, but 0389 is."""
    digits, listed = [code for code in codes if code.isdecimal()], icd.listed_codes(9)
    if any(code[0] == "0" for code in digits) or not any(len(code) > 3 and code in listed for code in digits):
        return []
    return [code for code in digits if code not in listed and {f"0{code}", f"00{code}"} & listed]


def read_cells(
    cells: Collection[Cell],
    codes: icd.Codes,
    stated: int | None,
    locate: Callable[[list[str]], str],
    cure: str = "",
) -> dict[Cell, list[Cell]]:
    """Each cell's codes with their versions. `stated` is the setting `icd_version`, and `locate` gives the file
    and row of the first of some cells."""
    if codes == "verbatim":
        # pandas writes a column of SNOMED codes with a gap in it as 38341003.0.
        whole = {cell: re.sub(r"^(\d{6,})\.0$", r"\1", cell[0]) for cell in cells}
        return {
            cell: [(code, None) for code in (_codes_in(text) if cell[1] else [text])]
            for cell, text in whole.items()
        }
    unsaid = [written for written, given in cells if given is None]
    read = set() if stated else _read_codes(unsaid)
    floats = any(
        re.fullmatch(r"\d{4,5}\.0", written) for written, _ in cells
    )  # so 389.0 has no dot of its own
    found: dict[Cell, list[Cell]] = {}
    for written, given in cells:
        version = icd.NOT_ICD if given is None and written in read else given
        text = re.sub(r"^(\d+)\.0$", r"\1", written) if floats else written
        found[written, given] = [
            (code, version) for code in ([text] if version == icd.NOT_ICD else _codes_in(text))
        ]

    def where(wanted: Collection[str]) -> str:
        return locate([cell[0] for cell, parts in found.items() if any(code in wanted for code, _ in parts)])

    parts = {part for parts in found.values() for part in parts}
    if lost := _without_zeros(
        [code for code, version in parts if (stated if version is None else version) in (9, None)]
    ):
        raise InputError(
            f"{where(set(lost))}: the ICD-9 codes seem to have been stored as numbers, which makes them ambiguous: "
            "389 (hearing loss) may have been 0389 (sepsis). Export them as text, or with their dots."
        )
    possible = {part: icd.possible_versions(part[0]) if part[1] is None else [part[1]] for part in parts}
    shown = {versions[0] for versions in possible.values() if len(versions) == 1} - {icd.NOT_ICD}

    def settled(code: str, version: int | None) -> int | None:
        versions = possible[code, version]
        if version is not None or (versions == [10] and stated):  # I10 is no slip for an ICD-9 code
            return versions[0]
        if stated or len(versions) < 2:
            return stated or next(iter(versions), icd.VERSION[codes])
        versions = [*shown] if len(shown) == 1 else [v for v in versions if icd.is_listed(code, v)]
        return versions[0] if len(versions) == 1 else None if shown else icd.VERSION[codes]

    versions = {part: settled(*part) for part in parts}
    if either := {code for (code, _), version in versions.items() if version is None}:
        raise InputError(
            f"{where(either)}: this V or E code could be ICD-9 or ICD-10 (V103 is in both), and the other codes "
            f"are of both versions. Set icd_version = 9 or 10 to say which such codes are{cure}."
        )
    return {cell: [(part[0], versions[part]) for part in parts] for cell, parts in found.items()}
