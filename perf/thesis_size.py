"""Random texts shaped like the corpus of Gete (2018), and the project's models at the thesis's sizes."""

from importlib import import_module

import numpy as np
import torch

from nlgbench_plugins.neural import Generator, ParallelCorpus, Settings, Sizes
from nlgbench_plugins.neural.corpus import SPECIAL, PackedTexts, Sources

SIZES = Sizes(source=27_523, target=19_266, features=5)
TRAINING_REVIEWS = 747_513
SYSTEMS = {"lstm-conc": ("lstm_conc", "LstmConc"), "lstm-att": ("lstm_att", "LstmAtt")}


def lengths(random: np.random.Generator, count: int, least: int, mean: int, most: int) -> np.ndarray:
    """Between the corpus's filters, with a long tail as real texts have."""
    return np.minimum(least + random.gamma(2, (mean - least) / 2, count), most).round().astype(int)


def review_lengths(random: np.random.Generator, count: int) -> np.ndarray:
    return lengths(random, count, 25, 55, 130)


def corpus(count: int, device: str, seed: int = 0, dtype: torch.dtype = torch.float32) -> ParallelCorpus:
    """Reviews of about 55 tokens with descriptions of about 50. Words follow Zipf's law, so the loss can fall."""
    random = np.random.default_rng(seed)

    def texts(sizes: np.ndarray, vocabulary: int) -> PackedTexts:
        weights = 1 / np.arange(1, vocabulary - SPECIAL + 1)
        ids = SPECIAL + random.choice(len(weights), sizes.sum(), p=weights / weights.sum())
        return PackedTexts(np.split(ids, sizes.cumsum()[:-1]), device)

    ratings = torch.eye(SIZES.features, dtype=dtype)[random.integers(SIZES.features, size=count)].to(device)
    sources = Sources(texts(lengths(random, count, 15, 50, 130), SIZES.source), ratings)
    return ParallelCorpus(sources, texts(review_lengths(random, count), SIZES.target), np.arange(count))


def model(system: str, device: str, **changes: object) -> tuple[Generator, Settings]:
    """An untrained model with the `paper` preset."""
    name, architecture = SYSTEMS[system]
    module = import_module(f"nlgbench_plugins.{name}")
    config = module.system().settings(**module.system().presets["paper"], **changes)
    torch.manual_seed(0)
    return getattr(module, architecture)(config, SIZES).to(device), config
