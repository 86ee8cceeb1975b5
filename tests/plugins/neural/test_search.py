import math
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from nlgbench import Input, Progress
from nlgbench_plugins.neural import END, Generator, Source, Tokens, Trained, beam_search, sample, search

WORDS = (4, 5, 6)


class Trigrams(Generator):
    """Each input has a random table of logits, by the last two words."""

    def __init__(self, inputs, seed=0):
        super().__init__()
        self.tables = 2 * torch.randn(inputs, 7, 7, 7, dtype=torch.float64, generator=torch.manual_seed(seed))
        self.batches = []

    def source(self, inputs):
        return Source(Tokens(None, None, 0), torch.tensor(inputs, dtype=torch.float64)[:, None])

    def encode(self, source):
        return {"input": source.features[:, 0].long(), "earlier": source.features[:, 0].long() * 0}

    def step(self, words, state):
        self.batches.append(len(words))
        return self.tables[state["input"], state["earlier"], words], state | {"earlier": words}

    def log_probability(self, input, ids):
        history = [0, 2, *ids]
        return sum(
            self.tables[input, a, b].log_softmax(0)[c].item()
            for a, b, c in zip(history, history[1:], ids, strict=False)
        )


class Reads(TorchDispatchMode):
    """Counts the operations for which a program would wait for a GPU: a value, or a shape, depends on the data."""

    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        if operation in (torch.ops.aten.index.Tensor, torch.ops.aten.index_put_.default):
            waits = any(index is not None and index.dtype == torch.bool for index in arguments[1])
        self.count += bool(waits) or operation in (torch.ops.aten.item.default, torch.ops.aten.is_nonzero.default)
        return operation(*arguments, **named or {})


@pytest.fixture
def shrinking(monkeypatch):
    """Each input leaves the batch when it is done, as with a large vocabulary."""
    monkeypatch.setattr(search, "SHRINK_LOGITS", 1)


def read_as_on_a_gpu(monkeypatch):
    every = search._read_every(torch.device("cuda"))
    monkeypatch.setattr(search, "_read_every", lambda device: every)


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_wide_beam_finds_what_trying_every_text_finds(penalty):
    model = Trigrams(4)
    texts = [[*words, END][:3] for length in (1, 2, 3) for words in product(WORDS, repeat=length)]
    for input, found in enumerate(beam_search(model, model.source(range(4)), 40, 3, penalty)):
        scored = sorted(((model.log_probability(input, ids) / len(ids) ** penalty, ids) for ids in texts), reverse=True)
        assert found == [([id for id in ids if id != END], pytest.approx(score)) for score, ids in scored]


def test_a_narrow_beam_equals_a_plain_one_that_never_stops_early(shrinking):
    model, width, longest = Trigrams(12), 3, 12
    for input, found in enumerate(beam_search(model, model.source(range(12)), width, longest)):
        alive, finished = [[]], []
        for step in range(longest):
            grown = [[*ids, word] for ids in alive for word in ((*WORDS, END) if ids else WORDS)]
            grown.sort(key=lambda ids, input=input: -model.log_probability(input, ids))
            finished += [ids for ids in grown[:width] if ids[-1] == END or step == longest - 1]
            alive = [ids for ids in grown if ids[-1] != END][:width]
        finished.sort(key=lambda ids, input=input: -model.log_probability(input, ids))
        # Texts with the same trigrams in another order tie, so either may be found.
        expected = pytest.approx([model.log_probability(input, ids) for ids in finished[:width]], rel=1e-12)
        assert [model.log_probability(input, [*ids, END][:longest]) for ids, _ in found] == expected
    assert model.batches[-1] < 12 * width


@pytest.mark.parametrize("words", [5, 23, 24, 64 * 7, 64 * 7 + 63, 3000])
def test_the_likeliest_words_are_those_of_torchs_topk(words):
    values = torch.randn(200, words, generator=torch.manual_seed(words))
    assert all(map(torch.equal, search._largest(values, 6), values.topk(min(6, words))))


@pytest.mark.parametrize("temperature", [0.3, 1.0, 3.0])
def test_words_are_drawn_by_the_softmax_of_logits_over_temperature(temperature):
    model, draws = Trigrams(1), 3000
    model.tables[0, 0, 2] = torch.tensor([9, 9, 9, 9, 0.0, 0.4, 0.8])  # the special ids are likeliest, but barred
    counts = Counter(ids[0] for ids in sample(model, model.source([0] * draws), range(draws), temperature, 1))
    weights = [math.exp(logit / temperature) for logit in (0.0, 0.4, 0.8)]
    assert sorted(counts) == list(WORDS)
    assert [counts[word] / draws for word in WORDS] == pytest.approx([w / sum(weights) for w in weights], abs=0.03)


@pytest.mark.parametrize("words", [5, 64, 65, 1000])
def test_a_draw_inverts_the_cumulative_distribution(words):
    logits = 2 * torch.randn(500, words, dtype=torch.float64, generator=torch.manual_seed(words))
    uniform = torch.rand(500, dtype=torch.float64)
    passed = (logits / 0.7).softmax(1).cumsum(1) <= uniform[:, None]
    assert torch.equal(search._draw(logits, 0.7, uniform), passed.sum(1))


def test_rounding_never_draws_an_impossible_word():
    logits = torch.randn(3000, 200, generator=torch.manual_seed(0))
    logits[:, :70] = logits[:, 120:] = -torch.inf
    assert set(search._draw(logits, 1.0, torch.zeros(3000)).tolist()) == {70}
    assert set(search._draw(logits, 1.0, torch.full((3000,), 1 - 2**-23)).tolist()) == {119}


@pytest.mark.parametrize("temperature", [0, 1e-9])
def test_no_temperature_takes_the_likeliest_word_and_finished_rows_are_dropped(temperature, shrinking):
    model = Trigrams(20)
    texts = sample(model, model.source(range(20)), range(20), temperature, 9)
    for input, ids in enumerate(texts):
        history = [0, 2]
        while len(history) < 11 and history[-1] != END:
            allowed = WORDS if len(history) == 2 else (END, *WORDS)
            history.append(max(allowed, key=model.tables[input, history[-2], history[-1]].__getitem__))
        assert ids == [id for id in history[2:] if id != END]
    assert sum(model.batches) == sum(min(len(ids) + 1, 9) for ids in texts) < 20 * 9


@pytest.mark.parametrize(
    "write",
    [
        lambda model, source: sample(model, source, range(50), 1.0, 40),
        lambda model, source: beam_search(model, source, 3, 40, length_penalty=1.0),
    ],
)
def test_ended_texts_that_stay_in_the_batch_change_nothing(write, shrinking, monkeypatch):
    model = Trigrams(50)
    found, rows = write(model, model.source(range(50))), sum(model.batches)
    monkeypatch.setattr(search, "SHRINK_LOGITS", 100)
    assert write(model, model.source(range(50))) == found
    assert sum(model.batches) > 2 * rows
    read_as_on_a_gpu(monkeypatch)
    assert write(model, model.source(range(50))) == found


@pytest.mark.parametrize("how", [{"temperature": 0.0}, {"temperature": 1.0}, {"beam": 3}])
def test_a_gpu_is_read_once_in_eight_steps(trained, how, shrinking, monkeypatch):
    texts, steps, forbid = trained.generate(max_length=24, **how), [], search._forbid
    read_as_on_a_gpu(monkeypatch)
    reads = Reads()

    def at_each_step(logits, step):
        steps.append(reads.count)
        forbid(logits, step)

    monkeypatch.setattr(search, "_forbid", at_each_step)
    with reads:
        assert trained.generate(max_length=24, **how) == texts
    assert len(steps) >= 8
    assert reads.count - steps[0] == len(steps) // 8


@pytest.mark.parametrize("how", [{"temperature": 1.0}, {"beam": 3}])
def test_batch_size_order_and_padding_do_not_change_a_text(trained, how):
    inputs, how = trained.inputs[:6], {**how, "max_length": 12}
    long = Input("long", "", {"product_id": "long", "keywords": "rich mint " * 40, "rating": 3})
    texts = trained.generate(inputs, **how)
    assert all(texts)
    assert trained.generate(inputs, generation_batch=1, **how) == texts
    assert trained.generate([long, *reversed(inputs)], **how)[:0:-1] == texts


@pytest.mark.parametrize(("system", "architecture"), [("lstm_att", "LstmAtt"), ("transformer", "Transformer")])
def test_beams_that_share_their_input_find_what_beams_with_copies_find(system, architecture, trial, monkeypatch):
    run = trial(system)
    run.train(max_epochs=5)
    saved = Trained.load(getattr(run.module, architecture), run.folder / "model", run.config(beam=3), "cpu")
    saved.model.double()
    shared = saved.candidates(run.inputs, Progress())
    monkeypatch.setattr(saved.model, "per_input", ())
    copied = saved.candidates(run.inputs, Progress())
    assert shared == [[(text, pytest.approx(score, rel=1e-12)) for text, score in found] for found in copied]


def test_the_seed_and_the_id_choose_a_sample(trained):
    twins = [replace(trained.inputs[0], id=str(number)) for number in range(6)]
    texts = trained.generate(twins, temperature=1.0)
    assert len(set(texts)) > 1
    assert trained.generate(twins, temperature=1.0, seed=2) != texts


def test_no_inputs_or_an_empty_description_are_no_trouble(trained):
    assert trained.generate([]) == []
    assert trained.generate([Input("empty", "", {"product_id": "", "keywords": "", "rating": 2})])[0]
