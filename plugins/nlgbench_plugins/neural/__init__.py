"""The parts that the built-in neural systems share. With them an architecture is one module: see docs/neural.md."""

from nlgbench_plugins.neural.context import TrainingContext, generate_hook, hooks, samples, train_hook
from nlgbench_plugins.neural.corpus import END, PAD, START, UNKNOWN, Batch, ParallelCorpus, Source, Tokens
from nlgbench_plugins.neural.decoder import Condition, LstmGenerator
from nlgbench_plugins.neural.encoder import LstmEncoder, embedding
from nlgbench_plugins.neural.lexicon import Lexicon, detokenise, tokenise
from nlgbench_plugins.neural.model import Generator, Model, Sizes, State, last_real, mean_real
from nlgbench_plugins.neural.pretraining import Route, Summarising
from nlgbench_plugins.neural.search import beam_search, sample
from nlgbench_plugins.neural.settings import Settings, Training, with_default
from nlgbench_plugins.neural.trained import Trained
from nlgbench_plugins.neural.trainer import fit

#: The first release's name for it, which plugins may import.
Course = TrainingContext

__all__ = [
    "END",
    "PAD",
    "START",
    "UNKNOWN",
    "Batch",
    "Condition",
    "Course",
    "Generator",
    "Lexicon",
    "LstmEncoder",
    "LstmGenerator",
    "Model",
    "ParallelCorpus",
    "Route",
    "Settings",
    "Sizes",
    "Source",
    "State",
    "Summarising",
    "Tokens",
    "Trained",
    "Training",
    "TrainingContext",
    "beam_search",
    "detokenise",
    "embedding",
    "fit",
    "generate_hook",
    "hooks",
    "last_real",
    "mean_real",
    "sample",
    "samples",
    "tokenise",
    "train_hook",
    "with_default",
]
