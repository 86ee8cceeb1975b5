"""CTranslate2, as the peer of `hf`. `hf.py` runs this file in the peer's own environment.

It reads a job as JSON from the file that it is given, and prints the seconds and each answer's ids as JSON.
"""

import json
import sys
import time
from pathlib import Path

# Only its converters use these, and torch would bring a second pool of threads.
sys.modules.update(torch=None, transformers=None)

import ctranslate2  # noqa: E402

if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    generator = ctranslate2.Generator(job["model"], **job["options"])
    generator.generate_batch([job["prompts"][0][:8]], max_length=2, include_prompt_in_result=False)
    start = time.perf_counter()
    results = generator.generate_batch(
        job["prompts"],
        static_prompt=job["shared"],
        max_batch_size=job["batch"],
        max_length=job["tokens"],
        include_prompt_in_result=False,
    )
    print(json.dumps([time.perf_counter() - start, [result.sequences_ids[0] for result in results]]))
