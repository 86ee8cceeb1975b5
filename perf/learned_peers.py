"""The peers of the learned metrics. `learned.py` runs this file in their own environment.

It reads a job as JSON from the file that it is given, and prints the seconds and each text's score as JSON.
"""

import json
import sys
import time
from pathlib import Path

from bert_score import BERTScorer
from transformers import pipeline


def bertscore(job):
    """Within one call the package encodes each distinct text once."""
    scorer = BERTScorer(model_type=job["model"], num_layers=job["layer"], device="cpu")
    return lambda outputs, inputs, references: scorer.score(list(outputs), list(references))[2].tolist()


def faithfulness(job):
    """Each distinct pair once, in batches of similar length."""
    classify = pipeline("text-classification", job["model"], top_k=None, batch_size=16, dtype="float32", device="cpu")

    def score(outputs, inputs, references):
        pairs = list(zip(inputs, outputs, strict=True))
        distinct = sorted(set(pairs), key=lambda pair: sum(map(len, pair)))
        classes = classify([{"text": premise, "text_pair": hypothesis} for premise, hypothesis in distinct])
        found = [{each["label"].lower(): each["score"] for each in own}["entailment"] for own in classes]
        return list(map(dict(zip(distinct, found, strict=True)).get, pairs))

    return score


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    score, start = {"bertscore": bertscore, "faithfulness": faithfulness}[job["metric"]](job), time.perf_counter()
    scores = [value for call in job["calls"] for value in score(*zip(*call, strict=True))]
    print(json.dumps([time.perf_counter() - start, scores]))
