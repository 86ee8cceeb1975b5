import json
import math
import shutil
import sys

import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from nlgbench import BenchError, Example, Input, Progress
from nlgbench_plugins import hf
from nlgbench_plugins.pretrained.prompts import Prompt

transformers = pytest.importorskip("transformers")

from huggingface_hub.errors import LocalEntryNotFoundError  # noqa: E402

from nlgbench_plugins.pretrained.decoding import Decoder  # noqa: E402
from nlgbench_plugins.pretrained.finetuning import TrainableModel, corpus  # noqa: E402
from nlgbench_plugins.pretrained.language_model import LanguageModel  # noqa: E402

WORDS = ["<pad>", "</s>", "<unk>", "Answer:", "user", "assistant", "<", "/s>", *"abcdefgh", "\n"]
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} </s> {% endfor %}assistant"
KINDS = ["bart", "gpt2", "chat"]
ASKED = {"bart": "{} </s>", "gpt2": "{} Answer:", "chat": "user {} </s> assistant"}
INPUTS = [Input(text, text, {}) for text in ["a", "b c d e f g h a b", "c d", "h g f e", "e e e"]]
EXAMPLES = [Example(input, (text,)) for input, text in zip(INPUTS, ["b c", "a", "d e f", "h h", "g"], strict=True)]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Tiny random models. Their positions are absolute and their weights large, so that wrong padding shows."""
    root = tmp_path_factory.mktemp("models")
    ids = {"vocab_size": len(WORDS), "eos_token_id": 1, "bos_token_id": 1}
    for kind in KINDS:
        torch.manual_seed(0)
        words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        if kind == "bart":
            words.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
            parts = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
            sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in parts.items()}
            own = {"pad_token_id": 0, "decoder_start_token_id": 1, "init_std": 0.3, "max_position_embeddings": 48}
            model = transformers.BartForConditionalGeneration(
                transformers.BartConfig(d_model=32, **sizes, **own, **ids)
            )
        else:
            config = transformers.GPT2Config(
                n_embd=32, n_layer=1, n_head=2, n_positions=48, initializer_range=0.3, **ids
            )
            config.tie_word_embeddings = kind == "gpt2"
            model = transformers.GPT2LMHeadModel(config)
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", unk_token="<unk>")
        tokenizer.chat_template = TEMPLATE if kind == "chat" else None
        model.save_pretrained(root / kind)
        tokenizer.save_pretrained(root / kind)
    return root


def ids_of(text):
    return [WORDS.index(word) for word in text.split()]


def settings(folder, **changes):
    return hf.Settings(**{"model": str(folder), "prompt": "{text}", "max_tokens": 6, "precision": "float32", **changes})


def fresh(hook, tmp_path, config, inputs=INPUTS, **arguments):
    shutil.rmtree(tmp_path / "generate", ignore_errors=True)
    return hook(hf.generate, config, inputs=inputs, **arguments)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("decoding", [{}, {"temperature": 1.0}, {"beam": 3}])
def test_a_long_neighbour_in_the_batch_does_not_change_a_text(folders, hook, tmp_path, kind, decoding):
    config = settings(folders / kind, **decoding)
    hook(hf.train, config)
    together = fresh(hook, tmp_path, config)
    alone = fresh(hook, tmp_path, settings(folders / kind, generation_batch=1, **decoding), INPUTS[::-1])
    assert together == alone[::-1]
    assert len(set(together)) > 1


def test_samples_follow_the_models_distribution_at_the_temperature(folders):
    pretrained = LanguageModel.load(str(folders / "chat"), "main", "cpu")
    decoder = Decoder(pretrained, settings("", temperature=2.0, max_tokens=1), 1, finetuned=False)
    texts = [answer.text for answer in decoder.generate([[8, 9]] * 3000, range(3000))]
    expected = (pretrained.model(torch.tensor([[8, 9]])).logits[0, -1] / 2).softmax(0).tolist()
    assert [texts.count(word) / 3000 for word in "abcdefgh"] == pytest.approx(expected[8:16], abs=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_is_that_of_each_answer_alone_and_unpadded(folders, kind):
    pretrained, prompt = LanguageModel.load(str(folders / kind), "main", "cpu"), Prompt("{text}", [])
    expected = 0.0
    for example in EXAMPLES:
        question, answer = ids_of(ASKED[kind].format(example.input.text)), ids_of(f"{example.references[0]} </s>")
        if kind == "bart":
            logits = pretrained.model(
                torch.tensor([question]), decoder_input_ids=torch.tensor([[1, *answer[:-1]]])
            ).logits
        else:
            logits = pretrained.model(torch.tensor([question + answer[:-1]])).logits[:, len(question) - 1 :]
        expected += torch.nn.functional.cross_entropy(logits[0], torch.tensor(answer), reduction="sum").item()
    texts = corpus(pretrained, prompt, EXAMPLES, Progress())
    loss, count = TrainableModel(pretrained).eval().loss(texts.take(texts.in_order(8)[0]))
    assert (loss.item(), count) == (pytest.approx(expected, rel=1e-5), 14)


def test_fine_tuning_drops_the_models_own_share_of_units_and_only_in_training(folders):
    trainable = TrainableModel(LanguageModel.load(str(folders / "gpt2"), "main", "cpu"))
    layer, ones = trainable.train().pretrained.model.transformer.drop, torch.ones(100_000)
    dropped = layer(ones)
    assert [(dropped == 0).float().mean(), dropped.mean()] == pytest.approx([0.1, 1], abs=0.01)
    trainable.eval()
    assert layer(ones).equal(ones)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("half_precision_batch", [None, 2])
def test_a_gpu_generates_in_float32_unless_the_batch_is_a_recorded_setting(
    folders, hook, tmp_path, monkeypatch, device, half_precision_batch
):
    stored, batches = shutil.copytree(folders / "gpt2", tmp_path / "stored"), []
    transformers.GPT2LMHeadModel.from_pretrained(stored, dtype=torch.bfloat16).save_pretrained(stored)
    monkeypatch.setattr(transformers.GPT2LMHeadModel, "to", lambda model, device: model)
    monkeypatch.setattr(
        "nlgbench_plugins.pretrained.stepwise.write",
        lambda model, prompts, sampler: batches.append((model.dtype, len(prompts))) or [[1]] * len(prompts),
    )
    hook(hf.train, config := settings(stored, half_precision_batch=half_precision_batch))
    hook(hf.generate, config, inputs=INPUTS, device=device)
    dtype = torch.bfloat16 if half_precision_batch and device == "cuda" else torch.float32
    assert batches == [(dtype, size) for size in ([2, 2, 1] if half_precision_batch else [5])]


@pytest.mark.parametrize("kind", ["bart", "gpt2"])
def test_fine_tuning_learns_the_texts_with_a_word_that_the_tokenizer_lacked(folders, hook, tmp_path, kind):
    examples = [Example(INPUTS[0], ("b <num> c",) * 16), Example(INPUTS[2], ("d e",) * 16)]
    training = {"learning_rate": 0.02, "batch_size": 4, "max_epochs": 12, "min_epochs": 12, "decay": 1.0, "anneal": 0.5}
    config = settings(folders / kind, finetune=True, **training)
    hook(hf.train, config, train_set=examples, dev_set=examples)
    assert hook(hf.generate, config, inputs=[INPUTS[0], INPUTS[2]]) == ["b <num> c", "d e"]
    assert {path.suffix for path in (tmp_path / "model").rglob("*.*")} <= {".json", ".safetensors"}


@pytest.mark.parametrize("kind", KINDS)
def test_lora_learns_the_texts_and_a_new_word_and_stores_only_its_adapters(folders, hook, tmp_path, kind):
    pytest.importorskip("peft")
    examples = [Example(INPUTS[0], ("b <num> c",) * 16), Example(INPUTS[2], ("d e",) * 16)]
    training = {"learning_rate": 0.02, "batch_size": 4, "max_epochs": 8, "min_epochs": 8, "decay": 1.0}
    config = settings(folders / kind, finetune=True, lora_rank=2, **training)
    hook(hf.train, config, train_set=examples, dev_set=examples, progress=(progress := Progress()))
    assert hook(hf.generate, config, inputs=[INPUTS[0], INPUTS[2]]) == ["b <num> c", "d e"]
    # The model that is loaded again is the one that was trained.
    nats = -sum(map(sum, hook(hf.log_probabilities, config, examples=examples))) / (16 * 4 + 16 * 3)
    assert nats == pytest.approx(min(point["dev"] for point in progress.curves["loss"]), rel=1e-3)
    [stored] = (tmp_path / "model").rglob("*.safetensors")
    assert sum(map(torch.numel, load_file(stored).values())) == progress.facts["trained_parameters"]
    assert progress.facts["trained_parameters"] < progress.facts["parameters"] / 8


def test_lora_settings_that_do_not_fit_are_explained(folders, hook):
    pytest.importorskip("peft")
    with pytest.raises(BenchError, match="finetune=true"):
        settings("any", lora_rank=2)
    with pytest.raises(BenchError, match="Choose from: c_attn, c_fc"):
        hook(hf.train, settings(folders / "gpt2", finetune=True, lora_rank=2, lora_modules=("q_proj",)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("batch", [1, 32])
def test_log_probabilities_equal_transformers_own_loss(folders, hook, kind, batch):
    config = settings(folders / kind, generation_batch=batch, temperature=2.0)
    model = LanguageModel.load(config.model, "main", "cpu").model
    inputs = [*INPUTS, Input("same length", "d c", {}), INPUTS[0]]
    examples = [Example(input, ("b c", "a b c d e f g h", "b c", "h", "")[: 1 + n]) for n, input in enumerate(inputs)]
    hook(hf.train, config)
    for example, found in zip(examples, hook(hf.log_probabilities, config, examples=examples), strict=True):
        prompt, expected = ids_of(ASKED[kind].format(example.input.text)), []
        for answer in (ids_of(f"{text} </s>") for text in example.references):
            ids, labels = (prompt, answer) if kind == "bart" else (prompt + answer, [-100] * len(prompt) + answer)
            expected.append(-model(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item() * len(answer))
        assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_reference_that_the_model_cannot_write_has_no_probability(folders, hook, kind):
    references = ("a b", "a zebra", "a <unk>", "a  b", "a </s> b", " ".join("a" * 60))
    hook(hf.train, config := settings(folders / kind))
    examples, progress = [Example(INPUTS[0], references)], Progress()
    [found] = hook(hf.log_probabilities, config, examples=examples, progress=progress)
    assert found[0] < 0 and all(map(math.isnan, found[1:]))
    assert list(progress.tallies.values()) == [4, 1]


def test_answers_that_were_cut_off_are_counted_also_from_the_cache(folders, hook, tmp_path):
    examples = [Example(INPUTS[0], ("b c d",) * 8), Example(INPUTS[2], ("e",) * 8)]
    training = {"learning_rate": 0.02, "batch_size": 4, "max_epochs": 8, "min_epochs": 8}
    config = settings(folders / "gpt2", finetune=True, max_tokens=2, **training)
    hook(hf.train, config, train_set=examples, dev_set=examples)
    for progress in (Progress(), Progress()):
        assert hook(hf.generate, config, inputs=[INPUTS[0], INPUTS[2]], progress=progress) == ["b c", "e"]
        assert progress.tallies == {"answers cut off at the token limit": 1}


def test_another_seed_gives_another_sample_from_the_same_cache(folders, hook):
    hook(hf.train, config := settings(folders / "chat", temperature=2.0))
    first, second, again = (hook(hf.generate, config, inputs=INPUTS, seed=seed) for seed in (1, 2, 1))
    assert first == again != second
    samples = hf.system().samples
    assert samples(config) and not samples(settings("")) and not samples(settings("", temperature=1.0, beam=2))


def test_reasoning_is_no_part_of_an_output_though_its_marks_are_control_tokens(folders, monkeypatch):
    pretrained = LanguageModel.load(str(folders / "chat"), "main", "cpu")
    pretrained.tokenizer.add_tokens(["<think>", "</think>"], special_tokens=True)
    pretrained.use_tokenizer(pretrained.tokenizer)

    def answer(prompt, written):
        prompt, written = (pretrained.tokenizer.convert_tokens_to_ids(text.split()) for text in (prompt, written))
        monkeypatch.setattr("nlgbench_plugins.pretrained.stepwise.write", lambda *_: [written])
        return Decoder(pretrained, settings(""), 1, finetuned=False).generate([prompt], [0])[0].text

    assert answer("assistant", "<think> a b </think> c </s>") == answer("assistant <think>", "a </think> c") == "c"
    for prompt, written in [("assistant", "<think> a b"), ("assistant <think>", "a b")]:
        with pytest.raises(BenchError, match="Raise the setting max_tokens"):
            answer(prompt, written)


class Interrupting(Progress):
    def __init__(self, at=None):
        super().__init__()
        self.at, self.steps = at, []

    def __call__(self, done, total=None, stage=""):
        self.steps.append(done)
        if done == self.at:
            raise KeyboardInterrupt


def test_interrupted_training_resumes_to_the_same_weights(folders, hook, tmp_path):
    config = settings(folders / "gpt2", finetune=True, batch_size=2, max_epochs=2, checkpoint_seconds=0)
    data, weights = {"train_set": EXAMPLES, "dev_set": EXAMPLES}, tmp_path / "model/model/model.safetensors"
    hook(hf.train, config, **data)
    unbroken = weights.read_bytes()
    shutil.rmtree(tmp_path / "train")
    with pytest.raises(KeyboardInterrupt):
        hook(hf.train, config, progress=Interrupting(at=5), **data)
    hook(hf.train, config, progress=(resumed := Interrupting()), **data)
    assert (resumed.steps, weights.read_bytes()) == ([5, 6], unbroken)


def test_interrupted_generation_goes_on_where_it_stopped(folders, hook, tmp_path):
    config = settings(folders / "chat", generation_batch=2, temperature=1.0)
    hook(hf.train, config)
    unbroken = fresh(hook, tmp_path, config)
    with pytest.raises(KeyboardInterrupt):
        fresh(hook, tmp_path, config, progress=Interrupting(at=4))
    assert hook(hf.generate, config, inputs=INPUTS, progress=(resumed := Interrupting())) == unbroken
    assert resumed.steps == [5]


def test_a_word_added_to_a_sentencepiece_vocabulary_keeps_its_spaces(folders):
    pieces = Tokenizer(models.Unigram([(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "▁", "▁a", "▁b"]], 2))
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="</s>", unk_token="<unk>")
    pretrained = LanguageModel(LanguageModel.load(str(folders / "bart"), "main", "cpu").model, tokenizer)
    pretrained.add_missing_words(["a é é b"])
    assert pretrained.decode(pretrained.encode_answers(["a é é b"])[0]) == "a é é b"


def test_a_control_token_in_a_text_stays_text(folders):
    pretrained = LanguageModel.load(str(folders / "chat"), "main", "cpu")
    (question,) = pretrained.encode_prompts([[{"role": "user", "content": "a </s> b"}]])
    assert [WORDS[n] for n in question] == ["user", "a", "<", "/s>", "b", "</s>", "assistant"]
    assert [WORDS[n] for n in pretrained.encode_answers(["</s> a"])[0]] == ["<", "/s>", "a", "</s>"]


def test_an_input_past_the_models_positions_is_cut_and_counted_and_the_instruction_stays(folders, hook):
    pretrained = LanguageModel.load(str(folders / "gpt2"), "main", "cpu")
    prompts, cut = pretrained.encode_inputs(Prompt("a {text} h h", []), INPUTS[:2], 40)
    assert (prompts, cut) == ([ids_of("a a h h Answer:"), ids_of("a b c d e h h Answer:")], 1)
    examples = [Example(Input("long", " ".join("a" * 99), {}), (" ".join("b" * 99), "c"))]
    config = settings(folders / "gpt2", finetune=True, max_epochs=1)
    hook(hf.train, config, train_set=examples, dev_set=examples, progress=(progress := Progress()))
    hook(hf.generate, config, inputs=[examples[0].input, *INPUTS], progress=progress)
    assert progress.tallies.items() >= {"training inputs cut short": 1, "training texts cut short": 1}.items()
    assert progress.tallies["inputs cut short"] == 1


def test_a_prompt_that_leaves_no_room_for_the_input_is_refused(folders, hook):
    hook(hf.train, config := settings(folders / "gpt2", prompt="a b c d e f g h {text}", max_tokens=40))
    with pytest.raises(BenchError, match=r"takes 9 tokens without that input.*48 positions"):
        hook(hf.generate, config, inputs=INPUTS)


def test_a_prompt_that_the_first_release_stored_still_loads(tmp_path):
    (tmp_path / "prompt.json").write_text(json.dumps({"template": "Say {text}", "shown": []}))
    assert Prompt.load(tmp_path).conversation(INPUTS[0]) == [{"role": "user", "content": "Say a"}]


def test_a_hub_model_with_only_pickled_weights_is_refused_before_transformers_sees_its_name(tmp_path, monkeypatch):
    def download(name, file, revision):
        if file not in ("config.json", "pytorch_model.bin"):
            raise LocalEntryNotFoundError(file)
        return tmp_path / "commit" / file

    monkeypatch.setattr("nlgbench_plugins.pretrained.hub.hf_hub_download", download)
    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", lambda *_, **__: pytest.fail("it went on"))
    with pytest.raises(BenchError, match="no safetensors weights"):
        LanguageModel.load("someone/pickled", "main", "cpu")


@pytest.mark.parametrize("fault", ["pickle", "own code", "no tokenizer", "encoder", "absent weights", "cut short"])
def test_a_model_that_is_unsafe_or_incomplete_is_refused(folders, tmp_path, fault):
    folder = shutil.copytree(folders / "gpt2", tmp_path / "copy")
    if fault == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save(
            LanguageModel.load(str(folders / "gpt2"), "main", "cpu").model.state_dict(), folder / "pytorch_model.bin"
        )
    elif fault == "own code":
        (folder / "config.json").write_text('{"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}')
        (folder / "mine.py").write_text("raise SystemExit('it ran')")
    elif fault == "no tokenizer":
        for path in folder.glob("tokenizer*"):
            path.unlink()
    elif fault == "encoder":
        config = transformers.BertConfig(vocab_size=20, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
        transformers.BertForMaskedLM(config).save_pretrained(folder)
    elif fault == "absent weights":
        transformers.GPT2Config.from_pretrained(folder, n_layer=2).save_pretrained(folder)
    else:
        (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:2000])
    with pytest.raises(BenchError, match="copy"):
        LanguageModel.load(str(folder), "main", "cpu")


def test_a_folder_that_is_not_there_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(BenchError, match="no such folder"):
        LanguageModel.load(str(tmp_path / "absent"), "main", "cpu")


def test_without_its_extra_it_says_what_to_install(hook, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(BenchError, match=r'pip install "\.\[hf\]"'):
        hook(hf.train, settings("any"))
