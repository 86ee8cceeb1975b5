import pytest

WORDS = ["<pad>", "<s>", "</s>", "<unk>", "<", "/s>", *"abcdefgh"]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of tiny random models that read 16 tokens: `bert`, and the NLI classifiers `deberta` and `bart`."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    transformers = pytest.importorskip("transformers")
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    marks = [("<s>", 1), ("</s>", 2)]
    words.post_processor = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> $B </s>", special_tokens=marks)
    names = {"pad_token": "<pad>", "cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
    reads = {"model_max_length": 16, "model_input_names": ["input_ids", "attention_mask"]}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, **names, **reads)

    common = {"vocab_size": len(WORDS), "max_position_embeddings": 16, "pad_token_id": 0}
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16, "initializer_range": 0.5, **common}
    labels = {"id2label": {0: "contradiction", 1: "ENTAILMENT", 2: "neutral"}}
    relative = {"relative_attention": True, "position_buckets": 10, "pos_att_type": ["p2c", "c2p"]}
    halves = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    bart = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in halves.items()}
    torch.manual_seed(0)
    root = tmp_path_factory.mktemp("encoders")
    for name, model in {
        "bert": transformers.BertForMaskedLM(transformers.BertConfig(num_hidden_layers=3, **sizes)),
        "deberta": transformers.DebertaV2ForSequenceClassification(
            transformers.DebertaV2Config(num_hidden_layers=2, pooler_hidden_size=16, **sizes, **labels, **relative)
        ),
        "bart": transformers.BartForSequenceClassification(
            transformers.BartConfig(d_model=16, init_std=0.5, **bart, **common, **labels)
        ),
    }.items():
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return root


@pytest.fixture
def on_the_hub():
    """Gives back a real model's name, or skips where it cannot be had."""
    pytest.importorskip("transformers")
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    def fetch(name):
        try:
            # One request, where a download would try again for half a minute.
            if not try_to_load_from_cache(name, "model.safetensors"):
                get_hf_file_metadata(hf_hub_url(name, "model.safetensors"), timeout=10)
        except Exception as error:
            pytest.skip(f"the model {name} cannot be had: {type(error).__name__}")
        return name

    return fetch
