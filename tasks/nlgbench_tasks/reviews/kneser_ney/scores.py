"""Score sentences through kenlm.

kenlm takes minutes to load the ARPA file of a large corpus. So it is given only the n-grams that the sentences contain,
as KenLM's own `filter` would do, which changes none of their scores.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import kenlm
import numpy as np
from numpy.typing import NDArray

from nlgbench_tasks.reviews.kneser_ney.arpa import spellings, write_arpa
from nlgbench_tasks.reviews.kneser_ney.model import CONTROL_TOKENS, END, SHIFT, Ids, Model, Order, encode


def log_probabilities(model: Model, sentences: Sequence[str]) -> NDArray[np.float64]:
    """Each sentence's log10 probability, its end included. Tokens stand between spaces."""
    ids = defaultdict(int, {word: number for number, word in enumerate(model.words, len(CONTROL_TOKENS))})
    part, tokens = _restrict(model, encode(sentences, ids.__getitem__))
    quiet = kenlm.Config()
    quiet.show_progress = False
    quiet.arpa_complain = kenlm.ARPALoadComplain.NONE
    with TemporaryDirectory() as folder:
        write_arpa(part, Path(folder, "part.arpa"))
        scorer = kenlm.Model(str(Path(folder, "part.arpa")), quiet)
    spelt = np.array(spellings(part.words), dtype=object)
    spans = np.split(tokens, np.flatnonzero(tokens == END) + 1)[:-1]
    return np.array([scorer.score(b" ".join(spelt[span[1:-1]].tolist())) for span in spans], dtype=np.float64)


def _restrict(model: Model, tokens: Ids) -> tuple[Model, Ids]:
    """The model of only those n-grams that occur in `tokens`, and the tokens under its ids."""
    controls = len(CONTROL_TOKENS)
    kept = np.union1d(np.arange(controls), tokens)
    renumbered = np.searchsorted(kept, np.arange(controls + len(model.words)))
    orders = [_select(model.orders[0], kept, renumbered[kept] << SHIFT)]
    # Where n-grams that the model has begin, and their places among those kept.
    positions, places = np.arange(len(tokens)), renumbered[tokens]
    for order in model.orders[1:]:
        # No n-gram begins with END, so none is found across two sentences.
        keys, inverse = np.unique(tokens[positions - 1].astype(np.int64) << SHIFT | kept[places], return_inverse=True)
        nearest = np.searchsorted(order.keys, keys)
        known = nearest < len(order.keys)
        known[known] = order.keys[nearest[known]] == keys[known]
        new_keys = np.empty_like(keys)
        new_keys[inverse] = renumbered[tokens[positions - 1]] << SHIFT | places
        kept, found = nearest[known], known[inverse]
        orders.append(_select(order, kept, new_keys[known]))
        positions, places = positions[found] - 1, np.cumsum(known)[inverse[found]] - 1
    words = [model.words[number - controls] for number in np.unique(tokens[tokens >= controls]).tolist()]
    return Model(words, orders), renumbered[tokens].astype(np.int32)


def _select(order: Order, places: NDArray[np.int64], keys: NDArray[np.int64]) -> Order:
    backoffs = order.backoffs[places] if len(order.backoffs) else np.empty(0, np.float32)
    return Order(keys, np.asarray(order.probabilities[places]), np.asarray(backoffs))
