"""A Hugging Face model with its tokenizer, and how each kind of model is spoken to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from nlgbench import BenchError, Input
from nlgbench_plugins.pretrained.prompts import Conversation

_NEW_WORDS = 100


class LanguageModel:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.causal = not model.config.is_encoder_decoder
        self.has_chat_template = bool(tokenizer.chat_template)
        # Padding is always masked, so a tokenizer without a token for it can use any.
        self.pad_id = tokenizer.pad_token_id or 0
        added = (token.content for token in tokenizer.added_tokens_decoder.values() if token.special)
        self._control_tokens = re.compile("|".join(map(re.escape, added)) or "(?!)")

    @classmethod
    def load(cls, name: str, revision: str, device: str, *, training: bool = False) -> LanguageModel:
        """Load weights from safetensors alone, and run none of the model's own code."""
        transformers.logging.disable_progress_bar()
        source, options = str(Path(name).expanduser()), {"revision": revision, "trust_remote_code": False}
        source = source if Path(source).is_dir() else name
        try:
            model = _network(source, torch.float32 if training or device == "cpu" else "auto", options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise BenchError(
                f'the model "{name}" cannot be loaded: {cause}\n'
                "Give the name or folder of an encoder-decoder or causal model "
                "that has its tokenizer and safetensors weights, and needs no code of its own."
            ) from error
        if tokenizer.eos_token_id is None or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise BenchError(f'the model "{name}" has no tokenizer that can end a text; save one beside its weights.')
        return cls(model.to(device), tokenizer)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def add_missing_words(self, texts: Iterable[str], seed: int) -> None:
        """Give a token to each common word that the tokenizer cannot write, as T5's cannot write `<num>`."""
        counts = Counter(word for text in texts for word in self._escape(text).split())
        words = [word for word, count in counts.most_common() if count > 1]
        decoded = zip(words, self._encode(words, special=False), strict=True)
        lacking = [word for word, ids in decoded if self.tokenizer.unk_token_id in ids]
        self.tokenizer.add_tokens([transformers.AddedToken(word, single_word=True) for word in lacking[:_NEW_WORDS]])
        if len(self.tokenizer) > self.model.get_input_embeddings().num_embeddings:
            torch.manual_seed(seed)
            self.model.resize_token_embeddings(len(self.tokenizer))

    def encode_prompts(self, conversations: Sequence[Conversation]) -> list[list[int]]:
        """The ids that the model reads before it answers."""
        texts = [
            self._render([{**turn, "content": self._escape(turn["content"])} for turn in c]) for c in conversations
        ]
        # A chat template writes the control tokens itself.
        ids = self._encode(texts, special=not self.has_chat_template)
        end = [self.tokenizer.eos_token_id]
        return [row[:-1] if self.causal and not self.has_chat_template and row[-1:] == end else row for row in ids]

    def encode_answers(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids that the model should write, with their end."""
        space, end = " " * (self.causal and not self.has_chat_template), self.tokenizer.eos_token_id
        ids = self._encode([space + self._escape(text) for text in texts], special=not self.causal)
        return [row if end in row else [*row, end] for row in ids]

    def decode(self, ids: list[int]) -> str:
        """The text of an answer's ids."""
        # A token that is a whole word carries no space of its own, and `decode` would join it to the word before.
        words = {number for number, token in self.tokenizer.added_tokens_decoder.items() if token.single_word}
        runs = groupby(enumerate(ids), lambda each: each[0] if each[1] in words else None)
        parts = ([number for _, number in run] for _, run in runs)
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return " ".join(self.tokenizer.decode(part, **options) for part in parts)

    def check_fit(self, input: Input, question: int, answer: int) -> None:
        """Refuse what the model has no positions for. Cutting the prompt would change the task unseen."""
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if limit and 0 < limit < (question + answer if self.causal else max(question, answer)):
            raise BenchError(
                f'the input "{input.id}" has a prompt of {question} tokens and an answer of up to {answer}, '
                f"but the model has {limit} positions.\nLower the setting shots or max_tokens, or take a larger model."
            )

    def _render(self, conversation: Conversation) -> str:
        if self.has_chat_template:
            # A model that can think aloud would spend the answer's tokens on that.
            return self.tokenizer.apply_chat_template(
                conversation, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        if len(conversation) == 1 and not self.causal:
            return conversation[0]["content"]
        forms = {"user": "{}\nAnswer:", "assistant": " {}\n\n"}
        return "".join(forms[turn["role"]].format(turn["content"]) for turn in conversation)

    def _escape(self, text: str) -> str:
        """Break up what the tokenizer would take for a control token."""
        return self._control_tokens.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def _encode(self, texts: list[str], *, special: bool) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"] if texts else []


def _network(source: str, dtype: torch.dtype | str, options: dict[str, Any]) -> Any:
    """transformers would load an encoder as a causal model, and fill in absent weights at random, with a warning."""
    config = transformers.AutoConfig.from_pretrained(source, **options)
    generates = config.is_encoder_decoder or getattr(config, "is_decoder", False)
    if not generates and type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise ValueError("it is an encoder, which cannot write text.")
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    model, report = kind.from_pretrained(
        source, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"its files lack weights, such as {min(report['missing_keys'])}.")
    return model
