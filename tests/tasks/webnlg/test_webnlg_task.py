import io
import json
import zipfile
from itertools import zip_longest
from random import Random

import pytest
import sacrebleu
from serving import serving

from nlgbench import BenchError, Input, Progress, TestSet
from nlgbench.metrics.bleu import Bleu
from nlgbench.metrics.plugin import metrics
from nlgbench.tables import Column, open_table, read_lines
from nlgbench_plugins import template
from nlgbench_tasks.webnlg import sources
from nlgbench_tasks.webnlg.bleu import ChallengeBleu
from nlgbench_tasks.webnlg.plugin import InputOptions, Options, WebNLG

TASK = WebNLG()
#: By sacrebleu 2.6.0: BLEU; BLEU with empty lines for missing references, as the challenge had them; chrF++.
SACREBLEU = {
    "Amazon_AI_(Shanghai)": (53.9805, 53.981, 68.9604),
    "Baseline-FORGE2017": (37.8856, 37.886, 60.6176),
    "Baseline-FORGE2020": (40.3970, 40.567, 62.1473),
    "CycleGT": (44.5240, 44.563, 63.6914),
    "DANGNT-SGU": (40.7256, 40.726, 64.6280),
    "FBConvAI": (52.6650, 52.665, 68.6299),
    "Huawei_Noahs_Ark_Lab": (39.5535, 39.553, 61.3409),
    "NILC": (31.9775, 31.977, 54.5406),
    "NUIG-DSI": (51.6721, 51.739, 66.8606),
    "ORANGE-NLG": (38.1956, 38.196, 57.0698),
    "OSU_Neural_NLG": (53.5233, 53.541, 68.8155),
    "RALI": (40.2753, 40.288, 63.3620),
    "TGen": (48.4172, 50.930, 63.6245),
    "UPC-POE": (38.9976, 39.116, 57.9133),
    "bt5": (51.7182, 51.735, 67.9010),
    "cuni-ufal": (50.2821, 50.336, 66.6356),
}


def xml(*entries):
    return "<benchmark><entries>{}</entries></benchmark>".format(
        "".join(
            f'<entry eid="Id{number}" category="Person"><originaltripleset><otriple>a | b | c</otriple>'
            f"</originaltripleset><modifiedtripleset><mtriple>{triple}</mtriple></modifiedtripleset>"
            f"<lex>{text}</lex><lex> Again:\n{text}</lex></entry>"
            for number, (triple, text) in enumerate(entries, 1)
        )
    ).encode()


FILES = {
    "train/1triples/Person.xml": xml(("Ada | birthPlace | Oslo", "Ada is from Oslo.")),
    "train/2triples/Person.xml": xml(("Bo | birthPlace | Quito", "Bo is from Quito.")),
    "dev/1triples/Person.xml": xml(("Bo | occupation | Pilot", "Bo flies.")),
    f"test/{sources.TEST}": xml(('José_Díaz | ISBN_number | "12 &amp; 3"', "José."), ("Ada | birthPlace | Oslo", "A.")),
    "test/semantic-parsing-test-data-with-refs-en.xml": xml(("Not | for | us", "Other task.")),
    f"test/{sources.TYPES}": json.dumps({"Id1": "type3", "Id2": "type1"}).encode(),
}
ROOT = "webnlg-dataset-main/release_v3.0/en"


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        (path := tmp_path / ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / ROOT


@pytest.fixture
def server(tmp_path, monkeypatch):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        for name, content in FILES.items():
            files.writestr(f"{ROOT}/{name}", content)
    with serving(served := {"/webnlg.zip": archive.getvalue()}) as server:
        monkeypatch.setenv("NLGBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sources, "ARCHIVE", f"{server.url}/webnlg.zip")
        server.files = served
        yield server


def prepare(source):
    return TASK.prepare(Options(source), None, Progress())


def test_entries_become_items_with_their_facts_in_words(folder):
    prepared = prepare(folder)
    assert {name: [each.input.id for each in split] for name, split in prepared.splits.items()} == {
        **{"train": ["train/1triples/Person/Id1", "train/2triples/Person/Id1"], "dev": ["dev/1triples/Person/Id1"]},
        **{"test": ["Id1", "Id2"], "test-seen": ["Id2"], "test-unseen-categories": ["Id1"]},
    }
    first = prepared.splits["test"][0]
    assert (first.input.text, first.references) == ("José Díaz | ISBN number | 12 & 3", ("José.", "Again: José."))
    assert first.input.fields["triples"] == [["José_Díaz", "ISBN_number", '"12 & 3"']]
    assert prepared.card[1].rows[1] == ["test", 50, 50, 50]
    assert prepared.credit.startswith("Files that differ")


def test_any_folder_above_the_english_part_serves(folder):
    assert all(prepare(above).splits == prepare(folder).splits for above in folder.parents[:3])


def test_without_the_types_there_is_one_test_set_and_a_note(folder):
    (folder / "test" / sources.TYPES).unlink()
    prepared = prepare(folder)
    assert list(prepared.splits) == ["train", "dev", "test"]
    assert sources.TYPES in prepared.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dev/1triples/Person.xml", FILES["dev/1triples/Person.xml"][:-30], r"Person\.xml cannot be read.*line 2"),
        ("dev/1triples/Person.xml", xml(("Bo occupation", "Bo.")), "is not a triple"),
        (f"test/{sources.TYPES}", b'{"Id1": "type1"}', "each test entry one of type1.*Id2"),
    ],
)
def test_a_damaged_file_is_named(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(BenchError, match=message):
        prepare(folder)


def test_the_archive_is_downloaded_once(server, folder):
    assert prepare(None).splits == prepare(None).splits == prepare(folder).splits
    assert len(server.asked) == 1


def test_a_download_that_is_not_the_release_leaves_the_cache(server):
    whole, server.files["/webnlg.zip"] = server.files["/webnlg.zip"], b"<html>Sign in</html>"
    with pytest.raises(BenchError, match=r"(?s)has been deleted.*--from DIR"):
        prepare(None)
    server.files["/webnlg.zip"] = whole
    assert len(prepare(None).splits["train"]) == 2


def test_the_template_states_the_user_s_own_facts():
    input = TASK.make_input(InputOptions("Ada_King | birthPlace | Oslo ; Oslo | isPartOf | Norway"))
    assert template.generate([input], TASK) == ["The birth place of Ada King is Oslo. Oslo is part of Norway."]
    with pytest.raises(BenchError, match="between them"):
        TASK.make_input(InputOptions("Ada | birthPlace | Oslo, Oslo | isPartOf | Norway"))


def scores(metric, outputs):
    return float(metric.score(metric.counts(outputs).sum(axis=0)))


def test_the_challenge_s_bleu_is_sacrebleu_s_with_empty_lines_for_missing_references():
    draw = Random(0)

    def text(words):
        return " ".join(draw.choices("abc", k=words))

    references = [[text(draw.randint(8, 14)) for _ in range(draw.randint(1, 5))] for _ in range(200)]
    outputs = [text(draw.randint(0, 9)) for _ in references]
    test_set = TestSet([Input(str(n), "", {}) for n in range(200)], references)
    padded = sacrebleu.corpus_bleu(outputs, list(zip_longest(*references, fillvalue=""))).score
    assert scores(ChallengeBleu(test_set), outputs) == pytest.approx(padded)
    assert padded > 1.5 * scores(Bleu(test_set), outputs)


def test_the_challenge_s_systems_get_their_published_scores(reference):
    data = reference / "data/webnlg"
    prepared = prepare(data)
    assert [len(split) for split in prepared.splits.values()] == [13_211, 1_667, 1_779, 490, 393, 896]
    assert prepared.credit.startswith("WebNLG 3.0")

    inputs, references = zip(*((each.input, each.references) for each in prepared.splits["test"]), strict=True)
    test_set = TestSet(inputs, references, case=TASK.case, tokeniser=TASK.tokeniser)
    kinds = {kind.name: kind for kind in (*metrics(), ChallengeBleu)}
    built = [kinds[name](test_set) for name in ("bleu", "bleu_webnlg", "chrfpp")]
    ours = {}
    for system, expected in SACREBLEU.items():
        outputs = [*map(TASK.normalise, read_lines(data / "outputs" / f"{system}.txt.gz"))]
        ours[system] = [scores(metric, outputs) for metric in built]
        assert ours[system] == pytest.approx(expected, abs=0.001), system

    published = list(open_table(data / "published/automatic.tsv", [Column("system"), Column("BLEU"), Column("chrF++")]))
    assert len(published) == 4
    for row in published:
        expected = [100 * row.number(name) for name in ("BLEU", "BLEU", "chrF++")]
        assert ours[row["system"]] == pytest.approx(expected, abs=0.05)


def test_a_test_file_with_no_entries_is_named(folder):
    (folder / "test" / sources.TEST).write_bytes(xml())
    with pytest.raises(BenchError, match=r"with-refs-en\.xml has no entries"):
        sources.read(folder, Progress())
