"""The dataset's three files, from a folder or from their home."""

from hashlib import sha256
from pathlib import Path

from nlgbench import BenchError, Example, Progress
from nlgbench.downloads import download
from nlgbench.tables.texts import read_references
from nlgbench_tasks.e2e.meaning import as_input

HOME = "https://raw.githubusercontent.com/tuetschek/e2e-dataset/master"
#: Each split's file, and the official file's SHA-256.
FILES = {
    "train": ("trainset.csv", "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6"),
    "dev": ("devset.csv", "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9"),
    "test": ("testset_w_refs.csv", "edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd"),
}
_WAY_OUT = "Fetch the files from github.com/tuetschek/e2e-dataset, and give their folder: bench prepare e2e --from DIR"


def read(folder: Path | None, encoding: str, progress: Progress) -> tuple[dict[str, list[Example]], bool]:
    """The splits, and whether the files are the official ones."""
    splits: dict[str, list[Example]] = {}
    official = True
    for split, (name, checksum) in FILES.items():
        if folder is None:
            path = download(f"{HOME}/{name}", progress, sha256=checksum, way_out=_WAY_OUT)
        else:
            path = _find(Path(folder), name)
        progress(len(splits), len(FILES), f"reading {name}")
        splits[split] = _examples(path, encoding if folder else "utf-8")
        official &= sha256(path.read_bytes()).hexdigest() == checksum
    return splits, official


def _find(folder: Path, name: str) -> Path:
    if not folder.is_dir():
        raise BenchError(f"{folder} is not a folder. --from takes the folder that holds {name} and the other files.")
    for path in [folder / name, *sorted(folder.iterdir())]:
        if path.name.lower() in (name, f"{name}.gz") and path.exists():
            return path
    raise BenchError(f"{folder} has no {name}.\n{_WAY_OUT}")


def _examples(path: Path, encoding: str) -> list[Example]:
    references: dict[str, tuple[str, ...]] = {}
    for example in read_references([path], encoding):
        references[example.input.text] = references.get(example.input.text, ()) + example.references
    if "" in references:
        raise BenchError(f'{path} must give a meaning representation for each reference, in a column "mr".')
    try:
        return [Example(as_input(mr), texts) for mr, texts in references.items()]
    except BenchError as error:
        raise BenchError(f"{path}: {error}") from None
