"""The study file that `init` writes."""

from pathlib import Path

from attendb.errors import InputError

TEMPLATES = Path(__file__).parent


def template(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None


def write_starter(folder: Path) -> Path:
    study = folder / "study.toml"
    if study.exists():
        raise InputError(f"{study} exists already, and was left as it is. Choose another folder.")
    make_folder(folder)
    study.write_text(template("starter.toml"), encoding="utf-8")
    return study
