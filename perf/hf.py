"""Generating with `hf` against CTranslate2: greedy reviews of a seeded sample of products.

    python perf/hf.py FILE                              FILE has gzipped JSON lines with product_id and description
    python perf/hf.py FILE --prompts 8 --tokens 16      a quick try
    python perf/hf.py FILE --peer-type int8             a setting that changes the texts fails

Each side has its model loaded and warmed up, and is timed from the prompts to the answers' tokens. Ours also
tokenises, decodes and stores them.
"""

import argparse
import gzip
import json
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
from peers import environment
from timing import Timing, report, run

from nlgbench import Input, Progress
from nlgbench_plugins import hf
from nlgbench_plugins.pretrained.batches import shared_length
from nlgbench_plugins.pretrained.hub import Checkpoint
from nlgbench_plugins.pretrained.prompts import Prompt
from nlgbench_tasks.reviews.plugin import Reviews


def generate(inputs: list[Input], folder: Path, config: hf.Settings) -> list[str]:
    with TemporaryDirectory() as answers:
        return hf.generate(inputs, folder, Path(answers), config, "cpu", 1, Progress())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("products", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=46)
    parser.add_argument("--tokens", type=int, default=80)
    parser.add_argument("--peer-type", default="float32", help="CTranslate2's compute_type")
    parser.add_argument("--peer-batch", type=int, default=8, help="its max_batch_size")
    parser.add_argument("--peer-workers", type=int, default=2, help="its inter_threads, which share out the threads")
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()

    with gzip.open(given.products) as file:
        products = random.Random(0).sample(list(map(json.loads, file)), given.prompts)
    fields = [{"description": each["description"], "rating": 1 + n % 5} for n, each in enumerate(products)]
    inputs = [Input(str(n), own["description"], own) for n, own in enumerate(fields)]
    config, prompt = hf.Settings(model=given.model, max_tokens=given.tokens), Prompt(Reviews.instruction, [])
    # CTranslate2's converter needs torch and transformers.
    requirements = ("ctranslate2==4.9.5", "transformers==4.57.6", f"torch=={torch.__version__.partition('+')[0]}")
    peer_bin = environment("ctranslate2", *requirements)
    revision = Checkpoint(given.model, "main").revision
    if not (converted := peer_bin.parent / "models" / given.model / revision).exists():
        converter = peer_bin / "ct2-transformers-converter"
        run([converter, "--model", given.model, "--revision", revision, "--output_dir", converted])

    ours, peer = Timing("nlgbench"), Timing("CTranslate2")
    with TemporaryDirectory() as name:
        prompt.save(folder := Path(name))
        loaded = hf._load(folder, config, "cpu")
        prompts, _ = loaded.encode_inputs(prompt, inputs, given.tokens)
        shared = shared_length([ids[:-1] for ids in prompts])
        job = {
            "model": str(converted),
            "shared": loaded.tokenizer.convert_ids_to_tokens(prompts[0][:shared]),
            "prompts": [loaded.tokenizer.convert_ids_to_tokens(ids[shared:]) for ids in prompts],
            "tokens": given.tokens,
            "batch": given.peer_batch,
            "options": {
                "compute_type": given.peer_type,
                "inter_threads": given.peer_workers,
                "intra_threads": max(1, torch.get_num_threads() // given.peer_workers),
            },
        }
        (path := folder / "job.json").write_text(json.dumps(job))
        with patch.object(hf, "_load", return_value=loaded):
            generate(inputs[:1], folder, hf.Settings(model=given.model, max_tokens=2))
            for _ in range(given.repeats):
                start = time.perf_counter()
                texts = generate(inputs, folder, config)
                ours.seconds.append(time.perf_counter() - start)
                seconds, answers = json.loads(run([peer_bin / "python", Path(__file__).with_name("hf_peer.py"), path]))
                peer.seconds.append(seconds)
    sizes = f"{sum(map(len, prompts)):,} tokens read and {sum(map(len, answers)):,} written"
    same = sum(text == loaded.decode(ids).strip() for text, ids in zip(texts, answers, strict=True))
    print(f"{sizes}; {same} of {len(texts)} texts are the same")
    report(f"Generate with {given.model}, {len(inputs)} prompts, {given.tokens} tokens", ours, peer)
    assert same == len(texts), "the texts differ"


if __name__ == "__main__":
    main()
