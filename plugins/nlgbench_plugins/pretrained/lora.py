"""Low-rank adapters (Hu et al. 2022), through peft. Only they are trained and stored, never the model's own weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from nlgbench import BenchError
from nlgbench_plugins.pretrained.language_model import LanguageModel


def add_adapters(
    pretrained: LanguageModel, rank: int, alpha: float, dropout: float, modules: Sequence[str], new_tokens: list[int]
) -> Any:
    """Freeze the model and put adapters into it. What is returned serves to save them."""
    model = pretrained.model
    config = peft.LoraConfig(
        r=rank,
        lora_alpha=alpha,
        lora_dropout=dropout,
        target_modules=list(modules) or "all-linear",
        # GPT-2's layers hold their weights transposed.
        fan_in_fan_out=any(isinstance(each, transformers.Conv1D) for each in model.modules()),
        trainable_token_indices=dict.fromkeys(_token_layers(model), new_tokens) if new_tokens else None,
        revision=pretrained.revision,
    )
    try:
        return peft.get_peft_model(model, config)
    except ValueError as error:
        names = {name.rpartition(".")[2] for name, each in model.named_modules() if _is_linear(each)}
        raise BenchError(
            f"the setting lora_modules does not fit this model: {str(error).partition('.')[0]}.\n"
            f"Choose from: {', '.join(sorted(names))}."
        ) from error


def load_adapted(name: str, folder: Path, device: str, *, float32: bool) -> LanguageModel:
    """The model at the commit that the adapters in `folder` were trained on, with those adapters."""
    revision = peft.LoraConfig.from_pretrained(str(folder)).revision
    pretrained = LanguageModel.load(name, revision, device, float32=float32)
    pretrained.use_tokenizer(transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False))
    pretrained.grow_embeddings()
    adapters = peft.PeftModel.from_pretrained(pretrained.model, str(folder)).eval()
    # Merged adapters cost no time, but 16 bits would round much of them away.
    if pretrained.model.dtype == torch.float32:
        adapters.merge_and_unload()
    return pretrained


def _token_layers(model: Any) -> list[str]:
    """The layers with a row for each token. peft itself follows an output layer that shares the embeddings."""
    embeddings, output = model.get_input_embeddings(), model.get_output_embeddings()
    layers = [embeddings] if output.weight is embeddings.weight else [embeddings, output]
    return [name for name, module in model.named_modules() if any(module is layer for layer in layers)]


def _is_linear(module: torch.nn.Module) -> bool:
    return isinstance(module, torch.nn.Linear | transformers.Conv1D)
