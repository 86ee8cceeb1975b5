"""Time `nlgbench.score` beside the Rust scorers, on texts that are in memory, and check that the scores are equal.

    python perf/scoring_in_python.py bleu REVIEWS --systems 1    7 references, with the bootstrap: bleuscore
    python perf/scoring_in_python.py bleu REVIEWS --systems 5
    python perf/scoring_in_python.py rouge REVIEWS               ROUGE-1, -2 and -Lsum, all comparisons: rouge-score-rs
    python perf/scoring_in_python.py rouge REVIEWS --stems

REVIEWS is as for scoring.py, and gives 10,000 items. For ROUGE an item has one reference, and each sentence is a line.
The peers give no intervals and no comparisons. Each side uses all the cores, and is run once before it is timed.
"""

import argparse
import re
import site
from pathlib import Path
from statistics import fmean

from peers import environment
from scoring_inputs import review_texts
from timing import race, report

import nlgbench

#: A slow side gets fewer repeats, down to two, to stay within this.
SECONDS_A_SIDE = 8
SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def bleu(source: Path, systems: int, repeats: int) -> None:
    import bleuscore

    outputs, references = review_texts(source, systems=systems)

    def peer() -> dict[str, dict[str, float]]:
        options = {"max_order": 4, "smooth": False, "ref_len_method": "closest"}
        return {name: {"bleu": bleuscore.compute(references, own, **options)["bleu"]} for name, own in outputs.items()}

    work = f"BLEU and 1,000 resamples from Python, {systems} system{'s' * (systems > 1)}, 10,000 items, 7 references"
    ours = {"nlgbench": lambda: nlgbench.score(outputs, references, metrics="bleu", case="keep")}
    compare(work, ours | {"bleuscore (no bootstrap)": peer}, repeats)


def rouge(source: Path, systems: int, stems: bool, repeats: int) -> None:
    from rouge_score_rs.rouge_scorer import RougeScorer

    outputs, references = review_texts(source, references=1, systems=systems)
    outputs = {name: [SENTENCE_END.sub("\n", text) for text in own] for name, own in outputs.items()}
    targets = [SENTENCE_END.sub("\n", text) for [text] in references]
    ending = "_stem" * stems
    names = {f"rouge1{ending}": "rouge1", f"rouge2{ending}": "rouge2", f"rouge_lsum{ending}": "rougeLsum"}

    def peer() -> dict[str, dict[str, float]]:
        scorer, found = RougeScorer(list(names.values()), use_stemmer=stems), {}
        for system, own in outputs.items():
            items = scorer.score_batch(targets, own)
            found[system] = {name: fmean([item[theirs].fmeasure for item in items]) for name, theirs in names.items()}
        return found

    work = f"ROUGE-1, -2 and -Lsum{' on stems' * stems} with all comparisons, {systems} systems, 10,000 items"
    ours = {"nlgbench": lambda: nlgbench.score(outputs, targets, metrics=list(names))}
    compare(work, ours | {"rouge-score-rs (no comparisons)": peer}, repeats)


def compare(work: str, contenders: dict, repeats: int) -> None:
    warm = race(contenders, 1)
    turns = {each.name: min(repeats, max(2, int(SECONDS_A_SIDE / each.seconds[0]))) for each in warm}
    ours, theirs = race(contenders, turns)
    for system, scores in theirs.result.items():
        for name, score in scores.items():
            assert abs(ours.result.systems[system][name].score - 100 * score) < 1e-6, (system, name)
    report(work, ours, theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("row", choices=["bleu", "rouge"])
    parser.add_argument("source", type=Path)
    parser.add_argument("--systems", type=int, default=5)
    parser.add_argument("--stems", action="store_true")
    parser.add_argument("--repeats", type=int, default=7)
    given = parser.parse_args()
    # Neither needs any other package, so they can share this process, and no start-up or file is timed.
    peers = environment("rust-scorers", "bleuscore==0.2.0", "rouge-score-rs==0.2.1")
    site.addsitedir(str(next(peers.parent.glob("lib/*/site-packages"))))
    if given.row == "bleu":
        bleu(given.source, given.systems, given.repeats)
    else:
        rouge(given.source, given.systems, given.stems, given.repeats)
