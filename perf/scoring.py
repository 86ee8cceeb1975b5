"""Time the whole `bench score` command beside the tools that it replaces, and check that the scores are equal.

    python perf/scoring.py e2e E2E_FOLDER        five metrics, 21 systems: pycocoevalcap and sacrebleu
    python perf/scoring.py bleu REVIEWS          BLEU and its bootstrap, 5 systems: sacrebleu --paired-bs
    python perf/scoring.py meteor REVIEWS        METEOR, one system: the METEOR 1.5 jar

E2E_FOLDER holds testset_w_refs.csv and outputs/*.tsv. REVIEWS is gzipped JSON lines with `product_id`, `rating` and
`text`, from which 10,000 items of 7 references are drawn; further reviews of each product stand in for outputs.
The peers need Java.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import environment
from scoring_inputs import bench_score, review_files, scores
from timing import race, report, run

from nlgbench.tables.texts import read_outputs, read_references

CORES = os.cpu_count() or 1


def e2e(source: Path, peer: Path, scratch: Path, repeats: dict[str, int]) -> None:
    references, outputs = source / "testset_w_refs.csv", sorted((source / "outputs").glob("*.tsv"))
    # The peer is handed its texts already read and matched.
    examples = read_references([references])
    systems = {path.stem: read_outputs(path, [e.input for e in examples], against="test") for path in outputs}
    texts = {
        "references": [[" ".join(text.split()) for text in example.references] for example in examples],
        "systems": {name: [" ".join(text.split()) for text in own] for name, own in systems.items()},
    }
    (scratch / "texts.json").write_text(json.dumps(texts))
    command = bench_score(outputs, [references])
    run(command)
    coco = [peer / "python", Path(__file__).with_name("coco_scorer.py"), scratch / "texts.json"]
    ours, theirs = race({"nlgbench": command, "peer": coco}, repeats)
    found = scores(ours.result)
    for name, values in json.loads(theirs.result).items():
        assert all(abs(found[name][metric] - value) < 1e-8 for metric, value in values.items()), name
    theirs.name = "pycocoevalcap and sacrebleu (no NIST, no comparisons)"
    report(f"Five metrics and all comparisons, {len(outputs)} E2E systems", ours, theirs)


def bleu(source: Path, peer: Path, scratch: Path, repeats: dict[str, int]) -> None:
    outputs, references = review_files(source, scratch)
    command = bench_score(outputs, references, "--metrics", "bleu")
    run(command)
    # With more jobs sacrebleu takes twice as long, since it copies the references' n-grams to each.
    options = ["--lowercase", "--paired-bs", "--paired-bs-n", "1000", "--paired-jobs", "1", "--format", "json"]
    sacrebleu = [peer / "sacrebleu", *references, "--input", *outputs, *options]
    ours, theirs = race({"nlgbench": command, "peer": sacrebleu}, repeats)
    found = scores(ours.result)
    for path, row in zip(outputs, json.loads(theirs.result), strict=True):
        assert abs(found[path.stem]["bleu"] - row["BLEU"]["score"]) < 1e-8, path.stem
    theirs.name = "sacrebleu --paired-bs"
    report("BLEU and 1,000 resamples, 5 systems, 10,000 items with 7 references", ours, theirs)


def meteor(source: Path, peer: Path, scratch: Path, repeats: dict[str, int]) -> None:
    from nlgbench.text.english import meteor_file
    from nlgbench.text.ptb import ptb

    outputs, references = review_files(source, scratch, systems=1)
    command = bench_score(outputs, references, "--metrics", "meteor")
    run(command)
    # The jar is handed its texts already tokenised, in one share for each core.
    columns = [ptb(path.read_text().split("\n")[:-1]).strings() for path in [*references, *outputs]]
    lines = [" ||| ".join(["SCORE", *texts]) + "\n" for texts in zip(*columns, strict=True)]
    for core in range(CORES):
        (scratch / f"share{core}").write_text("".join(lines[core::CORES]))
    java = ["java", "-Xmx2G", "-jar", meteor_file("meteor-1.5.jar"), "-", "-", "-stdio", "-l", "en", "-norm"]

    def jar() -> list[str]:
        processes = []
        for core in range(CORES):
            with (scratch / f"share{core}").open() as share, (scratch / f"counts{core}").open("w") as counts:
                processes.append(subprocess.Popen(java, stdin=share, stdout=counts))
        assert not any(process.wait() for process in processes)
        return [line for core in range(CORES) for line in (scratch / f"counts{core}").read_text().splitlines()]

    ours, theirs = race({"nlgbench": command, "peer": jar}, repeats)
    summed = subprocess.check_output(java, input=" ||| ".join(["EVAL", *theirs.result]) + "\n", text=True)
    gap = abs(scores(ours.result)[outputs[0].stem]["meteor"] - 100 * float(summed.split()[-1]))
    theirs.name = f"METEOR 1.5 jar, {CORES} processes"
    report(f"METEOR, 10,000 items with 7 references (the scores differ by {gap:.0e})", ours, theirs)
    assert gap < 1e-3


if __name__ == "__main__":
    rows = {row.__name__: row for row in (e2e, bleu, meteor)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("row", choices=rows)
    parser.add_argument("source", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-repeats", type=int, default=1)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows[arguments.row](
            arguments.source,
            environment("scorers", "pycocoevalcap==1.2", "sacrebleu==2.6.0"),
            Path(folder),
            {"nlgbench": arguments.repeats, "peer": arguments.peer_repeats},
        )
