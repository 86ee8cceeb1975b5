"""Our own decoding loop and products, against transformers' and torch's."""

import pytest
import torch

transformers = pytest.importorskip("transformers")

from nlgbench_plugins.pretrained import key_values, stepwise, unpadded_attention  # noqa: E402
from nlgbench_plugins.pretrained.onednn import multiply_with_onednn  # noqa: E402
from nlgbench_plugins.pretrained.sampling import Sampler  # noqa: E402

SIZES = {"vocab_size": 24, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "pad_token_id": 0}
GROUPED = {"num_key_value_heads": 2, "intermediate_size": 32, "head_dim": 8, "initializer_range": 0.3}
ARCHITECTURES = {
    "llama": GROUPED,
    "gemma2": GROUPED | {"sliding_window": 4, "tie_word_embeddings": False},
    "gpt2": {"initializer_range": 0.3, "bos_token_id": 1, "eos_token_id": 1},
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 32, "init_std": 0.3},
    "t5": {"d_kv": 8, "d_ff": 32, "num_decoder_layers": 2, "initializer_factor": 4.0},
    "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 32, "init_std": 0.3},
}
RESTS = [[8, 9, 10, 11, 12, 13, 14], [9], [10, 8, 8], [23, 22, 21, 20, 19], [15, 16], [7, 7, 7], [18, 4]]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def model(request):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(request.param, **SIZES | ARCHITECTURES[request.param])
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    model = kind.from_config(config).eval()
    model.generation_config = transformers.GenerationConfig(
        max_new_tokens=9,
        pad_token_id=0,
        decoder_start_token_id=0,
        forced_bos_token_id=6 if request.param == "bart" else None,
        eos_token_id=[1, 2, 3, 4],
        begin_suppress_tokens=None if config.is_encoder_decoder else [3, 4],
    )
    return model


@pytest.mark.parametrize("start", [[], [5, 6, 7]])
@torch.inference_mode()
def test_each_text_is_what_transformers_writes_for_its_prompt_alone(model, start, monkeypatch):
    monkeypatch.setattr(stepwise, "_CPU_TOKENS", 16)
    monkeypatch.setattr(key_values, "_SPARE_TOKENS", 2)
    monkeypatch.setattr(unpadded_attention, "_ROWS", 2)
    monkeypatch.setattr(unpadded_attention, "_TOKENS", 2)
    prompts, expected = [start + rest for rest in RESTS], []
    for seed, prompt in enumerate(prompts):
        ids = torch.tensor([prompt])
        written = model.generate(ids, attention_mask=torch.ones_like(ids), logits_processor=[Sampler([seed], 2.0)])
        expected.append(written[0, 1 if model.config.is_encoder_decoder else len(prompt) :].tolist())
    assert stepwise.suits(model)
    assert stepwise.write(model, prompts, Sampler(range(len(prompts)), 2.0)) == expected
    assert len(set(map(len, expected))) > 1


def test_a_recurrent_model_is_left_to_transformers():
    config = transformers.MambaConfig(vocab_size=24, hidden_size=8, num_hidden_layers=1)
    assert not stepwise.suits(transformers.MambaForCausalLM(config))


def test_sampling_takes_no_more_operations_for_more_rows():
    def operations(rows):
        sampler, logits = Sampler(range(rows), 1.0), torch.zeros(rows, 50)
        with torch.profiler.profile() as profile:
            sampler.choose(logits, range(rows))
        return [event.name for event in profile.events() if event.cpu_parent is None]

    assert operations(40) == operations(2) != []


@pytest.mark.parametrize("rows", [1, 5, 200])
@pytest.mark.parametrize("outputs", [512, 513])
@pytest.mark.parametrize("kind", ["Linear", "Conv1D"])
def test_a_layer_gives_the_same_products_through_onednn(kind, outputs, rows):
    layer = torch.nn.Linear(256, outputs) if kind == "Linear" else transformers.Conv1D(outputs, 256)
    inputs = torch.randn(rows, 2, 256)
    torch.nn.init.normal_(layer.bias)
    expected = layer(inputs)
    multiply_with_onednn(layer)
    with torch.inference_mode():
        torch.testing.assert_close(layer(inputs), expected, atol=1e-5, rtol=1e-4)
