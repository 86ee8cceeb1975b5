"""BERTScore against the bert-score package, and faithfulness against transformers' pipeline, on E2E's 21 systems.

    python perf/learned.py bertscore FOLDER                 FOLDER has testset_w_refs.csv and outputs/*.tsv
    python perf/learned.py faithfulness FOLDER --items 20   a seeded sample of the 630 inputs

Each side has its model loaded, and is timed from the texts to their scores. Ours also stores them.
"""

import argparse
import json
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from peers import environment
from timing import Timing, report, run

from nlgbench import TestSet
from nlgbench.metrics.text_scores import measure_texts
from nlgbench.tables.texts import read_outputs, read_references
from nlgbench_plugins.learned import bertscore, faithfulness

METRICS = {
    "bertscore": (bertscore.BertScore, "FacebookAI/roberta-base", "bert-score"),
    "faithfulness": (faithfulness.Faithfulness, faithfulness.Settings.model, "transformers' pipeline"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("metric", choices=METRICS)
    parser.add_argument("source", type=Path)
    parser.add_argument("--items", type=int, default=630)
    parser.add_argument("--model", help="default: roberta-base for bertscore, and faithfulness's own")
    parser.add_argument("--precision", default="float32", help="ours; the peer always has float32")
    parser.add_argument("--call-per-system", action="store_true", help="call the peer as is usual, not at its best")
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()

    kind, model, peer_name = METRICS[given.metric]
    config = kind.settings(model=given.model or model, precision=given.precision)
    examples = read_references([given.source / "testset_w_refs.csv"])
    inputs, paths = [example.input for example in examples], sorted((given.source / "outputs").glob("*.tsv"))
    everything = [read_outputs(path, inputs, against="the test set") for path in paths]
    chosen = sorted(random.Random(0).sample(range(len(examples)), given.items))
    systems = [[texts[item] for item in chosen] for texts in everything]
    test_set = TestSet([inputs[item] for item in chosen], [examples[item].references for item in chosen])
    texts = [input.text for input in test_set.inputs]
    calls = [list(zip(outputs, texts, test_set.references, strict=True)) for outputs in systems]
    job = {
        "metric": given.metric,
        "model": config.model,
        "layer": getattr(config, "layer", None),
        "calls": calls if given.call_per_system else [[item for call in calls for item in call]],
    }
    # With transformers 5, bert-score no longer gives RoBERTa's first word a space, so it misses the published scores.
    requirements = ("bert-score==0.3.13", "transformers==4.57.6", f"torch=={torch.__version__.partition('+')[0]}")
    peer_command = [environment("learned", *requirements) / "python", Path(__file__).with_name("learned_peers.py")]
    metric = kind(test_set, config)
    loaded = metric.load("cpu")
    metric.load = lambda device: loaded

    ours, peer = Timing("nlgbench"), Timing(peer_name)
    for _ in range(given.repeats):
        with TemporaryDirectory() as folder:
            start = time.perf_counter()
            measured = measure_texts(metric, systems, Path(folder, "scores.sqlite"))
            ours.seconds.append(time.perf_counter() - start)
            (path := Path(folder, "job.json")).write_text(json.dumps(job))
            seconds, expected = json.loads(run([*peer_command, path]).splitlines()[-1])
            peer.seconds.append(seconds)
    differences = np.array([each.counts[:, 0] / 100 for each in measured]) - np.reshape(expected, (len(systems), -1))
    of_a_text, of_a_system = np.abs(differences).max(), np.abs(differences.mean(1)).max()
    print(f"Largest difference on a scale of 0 to 1: {of_a_text:.1e} for a text, {of_a_system:.1e} for a system")
    assert of_a_text < 1e-4 or given.precision != "float32", "the scores differ"
    report(f"{kind.label}, {config.model}, {len(systems)} E2E systems, {given.items} items", ours, peer)


if __name__ == "__main__":
    main()
