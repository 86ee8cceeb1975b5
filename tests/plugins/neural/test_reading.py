"""Reviews in which the description matters only faintly, as in real ones."""

from dataclasses import replace
from random import Random
from statistics import mean

import pytest

from nlgbench import Example, Input

TOPICS = 4
SMALL = {"embedding": 16, "encoder_units": 16, "units": 32, "max_epochs": 1, "batch_size": 32}


def products(count, seed):
    """A description names its topic early on. One word in eight of a review is of that topic, and one of any."""
    random, examples = Random(seed), []
    for number in range(count):
        topic = number % TOPICS
        keywords = [f"filler{random.randrange(12)}" for _ in range(16)]
        for place in random.sample(range(8), 4):
            keywords[place] = f"topic{topic}"

        def word(topic=topic):
            kind = random.choices([f"about{topic}", f"about{random.randrange(TOPICS)}", "plain"], [1, 1, 6])[0]
            return f"{kind}{random.choice('abcd')}"

        fields = {"product_id": f"{seed}-{number}", "keywords": " ".join(keywords), "rating": 5}
        texts = tuple(" ".join(word() for _ in range(12)) for _ in range(4))
        examples.append(Example(Input(fields["product_id"], "", fields), texts))
    return examples


TRAIN, DEV, UNSEEN = products(300, 0), products(24, 1), products(60, 2)


def gain(run, **settings):
    run.train(**settings)
    swapped = [replace(example, input=UNSEEN[place - 1].input) for place, example in enumerate(UNSEEN)]
    own, other = (mean(map(mean, run.log_probabilities(each, **settings))) for each in (UNSEEN, swapped))
    return own - other


@pytest.mark.parametrize(
    "system", ["lstm_conc", "static_att", "lstm_att", "lstm_lstm", "lda_conc", "transformer", "lstm_copy"]
)
def test_a_reading_system_gains_from_the_description(system, trial):
    run = trial(system, train_set=TRAIN, dev_set=DEV)
    settings = {name: value for name, value in SMALL.items() if hasattr(run.config(), name)}
    assert gain(run, **settings) > 0.5


def test_lstm_conc_gains_nothing_if_its_encoder_is_not_fitted_first(trial):
    run = trial("lstm_conc", train_set=TRAIN, dev_set=DEV)
    assert abs(gain(run, **SMALL | {"encoder_epochs": 0, "anneal": 0.0, "decay": 0.7, "max_epochs": 5})) < 0.05
