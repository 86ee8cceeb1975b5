"""The release's XML files, from a folder, an archive or their home."""

import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from xml.etree import ElementTree

from nlgbench import BenchError, Example, Progress
from nlgbench.downloads import download
from nlgbench_tasks.webnlg.triples import as_input

_COMMIT = "587fa698bec705efbefe72a235a6019c2b9b8b6c"
ARCHIVE = f"https://gitlab.com/shimorina/webnlg-dataset/-/archive/{_COMMIT}/webnlg-dataset-{_COMMIT}.zip"
TEST = "rdf-to-text-generation-test-data-with-refs-en.xml"
TYPES = "rdf-to-text-generation-test-instance-types.json"
#: The further test set for each type of test entry.
TEST_SETS = {"type1": "test-seen", "type2": "test-unseen-entities", "type3": "test-unseen-categories"}

_WAY_OUT = "Fetch gitlab.com/shimorina/webnlg-dataset, and give its folder or zip file: bench prepare webnlg --from DIR"
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile, ElementTree.ParseError)

Splits = dict[str, list[Example]]


def read(source: Path | None, progress: Progress) -> Splits:
    """`train`, `dev` and `test`, and the further test sets if the source says which entries they hold."""
    if source is None:
        archive = download(ARCHIVE, progress, way_out=_WAY_OUT)
        try:
            return read(archive, progress)
        except BenchError as error:
            archive.unlink()
            raise BenchError(f"the download is not the release, and has been deleted: {error}") from None
    if source.is_dir():
        return _splits(_release(source), progress)
    if not zipfile.is_zipfile(source):
        raise BenchError(f"{source} is not a folder or a whole zip file.\n{_WAY_OUT}")
    with zipfile.ZipFile(source) as files:
        return _splits(_release(zipfile.Path(files)), progress)


def _release(root: Traversable) -> Traversable:
    """The English part of release 3.0, which may be `root` itself or lie under it."""
    for folder in (root, root / "en", *(parent / "release_v3.0" / "en" for parent in (root, *root.iterdir()))):
        if folder.is_dir() and {"train", "dev", "test"} <= {child.name for child in folder.iterdir()}:
            return folder
    raise BenchError(f"{root} has no release_v3.0/en with the folders train, dev and test.\n{_WAY_OUT}")


def _splits(release: Traversable, progress: Progress) -> Splits:
    splits: Splits = {}
    for split in ("train", "dev"):
        progress(len(splits), 3, f"reading {split}")
        # Each file numbers its entries from 1, so an id needs the file's place too.
        files = _xml_files(release / split, split)
        splits[split] = [example for place, file in files for example in _entries(file, f"{place}/")]
        if not splits[split]:
            raise BenchError(f"{release / split} has no XML files with entries.\n{_WAY_OUT}")
    if not (test := _find(release / "test", TEST)):
        raise BenchError(f"{release / 'test'} has no {TEST}.\n{_WAY_OUT}")
    splits["test"] = _entries(test)
    if not splits["test"]:
        raise BenchError(f"{test} has no entries.\n{_WAY_OUT}")
    if types := _find(release / "test", TYPES):
        splits |= _by_type(splits["test"], types)
    return splits


def _xml_files(folder: Traversable, place: str) -> Iterator[tuple[str, Traversable]]:
    children = {child.name.removesuffix(".gz"): child for child in folder.iterdir() if not child.name.startswith(".")}
    for name, child in sorted(children.items()):
        if child.is_dir():
            yield from _xml_files(child, f"{place}/{name}")
        elif name.endswith(".xml"):
            yield f"{place}/{name.removesuffix('.xml')}", child


def _find(folder: Traversable, name: str) -> Traversable | None:
    return next((file for file in (folder / name, folder / f"{name}.gz") if file.is_file()), None)


def _content(file: Traversable) -> bytes:
    return gzip.decompress(file.read_bytes()) if file.name.endswith(".gz") else file.read_bytes()


def _entries(file: Traversable, prefix: str = "") -> list[Example]:
    try:
        return [_example(entry, prefix) for entry in ElementTree.fromstring(_content(file)).iter("entry")]
    except (*_DAMAGE, BenchError) as error:
        raise BenchError(f"{file} cannot be read: {error}") from None


def _example(entry: ElementTree.Element, prefix: str) -> Example:
    id = entry.get("eid", "")
    triples = [triple.text or "" for triple in entry.iter("mtriple")]
    references = tuple(filter(None, (" ".join((text.text or "").split()) for text in entry.iter("lex"))))
    if not (id and triples and references):
        raise BenchError(f'the entry "{id}" needs an eid, an mtriple and a lex with a text.')
    return Example(as_input(prefix + id, triples, entry.get("category", "")), references)


def _by_type(test: list[Example], file: Traversable) -> Splits:
    splits: Splits = {name: [] for name in TEST_SETS.values()}
    try:
        types = json.loads(_content(file))
        for example in test:
            splits[TEST_SETS[types[example.input.id]]].append(example)
    except (*_DAMAGE, LookupError, TypeError) as error:
        raise BenchError(f"{file} must give each test entry one of {', '.join(TEST_SETS)}: {error}") from None
    return {name: examples for name, examples in splits.items() if examples}
