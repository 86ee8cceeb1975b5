"""How faithfulness and BLEU correlate with the human ratings of the WebNLG 2020 challenge.

    python perf/faithfulness_ratings.py FOLDER

FOLDER holds the release, with the challenge's outputs/NAME.txt.gz and ratings/english_humeval_data_all_teams.json.gz.
The intervals come from resampling the inputs, each with all of its outputs.
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
from sacrebleu import corpus_bleu, sentence_bleu
from scipy.stats import pearsonr, spearmanr

from nlgbench import Progress, TestSet
from nlgbench.files import cache_folder
from nlgbench.metrics.text_scores import measure_texts
from nlgbench_plugins.learned.faithfulness import Faithfulness
from nlgbench_tasks.webnlg.sources import read

RESAMPLES = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    source = parser.parse_args().source

    rated = json.loads(gzip.decompress((source / "ratings/english_humeval_data_all_teams.json.gz").read_bytes()))
    ratings = {(each["submission_id"], int(each["sample_id"]) - 1): each for each in rated}
    lines = {
        path.name.removesuffix(".txt.gz"): gzip.decompress(path.read_bytes()).decode().split("\n")
        for path in sorted((source / "outputs").glob("*.txt.gz"))
    }
    items = sorted({item for _, item in ratings if all((name, item) in ratings for name in lines)})
    test = read(source, Progress())["test"]
    test_set = TestSet([test[item].input for item in items], [test[item].references for item in items])
    systems = [[" ".join(texts[item].split()) for item in items] for texts in lines.values()]

    measured = measure_texts(Faithfulness(test_set), systems, cache_folder() / "ratings.sqlite")
    faithfulness = np.array([each.counts[:, 0] for each in measured])  # (systems, items), as are the next two
    bleu = np.array(
        [[sentence_bleu(*pair).score for pair in zip(s, test_set.references, strict=True)] for s in systems]
    )
    streams = [[own[k] if k < len(own) else None for own in test_set.references] for k in range(5)]
    metrics = {
        "faithfulness": (faithfulness, faithfulness.mean(1)),
        "BLEU": (bleu, [corpus_bleu(outputs, streams).score for outputs in systems]),
    }
    draws = np.random.default_rng(0).integers(len(items), size=(RESAMPLES, len(items)))
    print(f"{len(systems)} systems, {len(items)} inputs, {bleu.size:,} texts")
    for criterion in ("Correctness", "Relevance"):
        human = np.array([[ratings[name, item][criterion] for item in items] for name in lines])
        resampled = []
        for name, (texts, totals) in metrics.items():
            resampled.append([spearmanr(texts[:, draw].ravel(), human[:, draw].ravel())[0] for draw in draws])
            print(
                f"{criterion}, {name}: texts, Spearman {spearmanr(texts.ravel(), human.ravel())[0]:.2f} "
                f"({interval(resampled[-1])}), Pearson {pearsonr(texts.ravel(), human.ravel())[0]:.2f}; "
                f"systems, Spearman {spearmanr(totals, human.mean(1))[0]:.2f}, "
                f"Pearson {pearsonr(totals, human.mean(1))[0]:.2f}"
            )
        print(f"{criterion}, faithfulness less BLEU: texts, Spearman {interval(np.subtract(*resampled))}")


def interval(values) -> str:
    return "{:.2f} to {:.2f}".format(*np.quantile(values, [0.025, 0.975]))


if __name__ == "__main__":
    main()
