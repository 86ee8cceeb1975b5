"""A Hugging Face model that writes text, with its tokenizer, and how each kind of model is prompted."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import torch
import transformers

from nlgbench import BenchError, Input
from nlgbench_plugins.pretrained.control_tokens import control_tokens, escaper
from nlgbench_plugins.pretrained.hub import Checkpoint, loading
from nlgbench_plugins.pretrained.prompts import Conversation, Prompt
from nlgbench_plugins.pretrained.reasoning import is_part_of_a_mark

_NEW_WORDS = 100


class LanguageModel:
    def __init__(self, model: Any, tokenizer: Any, revision: str = "main") -> None:
        self.model, self.revision = model, revision
        self.causal = not model.config.is_encoder_decoder
        positions = getattr(model.config, "max_position_embeddings", None) or 0
        #: How many tokens it can read, and how many it can write. A causal model shares them between the two.
        self.positions: float = positions if positions > 0 else float("inf")
        self.use_tokenizer(tokenizer)

    @classmethod
    def load(cls, name: str, revision: str, device: str, *, float32: bool = False) -> Self:
        """On a GPU the weights keep the type that they are stored in, unless `float32` is asked for."""
        with loading(name, "an encoder-decoder or causal model"):
            checkpoint = Checkpoint(name, revision)
            config = checkpoint.config
            # transformers would load an encoder as a causal model, with a warning.
            writes = config.is_encoder_decoder or getattr(config, "is_decoder", False)
            if not writes and type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
                raise ValueError("it is an encoder, which cannot write text.")
            tokenizer = checkpoint.tokenizer()
            if tokenizer.eos_token_id is None:
                raise ValueError("its tokenizer cannot end a text.")
            kinds = {True: transformers.AutoModelForSeq2SeqLM, False: transformers.AutoModelForCausalLM}
            dtype = torch.float32 if float32 or device == "cpu" else "auto"
            model = checkpoint.model(kinds[config.is_encoder_decoder], dtype)
        return cls(model.to(device), tokenizer, checkpoint.revision)

    def use_tokenizer(self, tokenizer: Any) -> None:

        self.tokenizer, added = tokenizer, tokenizer.added_tokens_decoder
        self.has_chat_template = bool(tokenizer.chat_template)
        # Padding is always masked, so a tokenizer without a token for it can use any.
        self.pad_id = tokenizer.pad_token_id or 0
        self._escape = escaper(tokenizer)
        self._unwritten = {
            number for number, token in control_tokens(tokenizer).items() if not is_part_of_a_mark(token)
        }
        self._whole_words = {number for number, token in added.items() if token.single_word}

    def add_missing_words(self, texts: Iterable[str]) -> list[int]:
        """Give a token to each common word that the tokenizer cannot write, as T5's cannot write `<num>`."""
        counts = Counter(word for text in texts for word in self._escape(text).split())
        words = [word for word, count in counts.most_common() if count > 1]
        encoded = zip(words, self._encode(words, special=False), strict=True)
        missing = [word for word, ids in encoded if self.tokenizer.unk_token_id in ids][:_NEW_WORDS]
        self.tokenizer.add_tokens([transformers.AddedToken(word, single_word=True) for word in missing])
        self.use_tokenizer(self.tokenizer)
        self.grow_embeddings()
        return self.tokenizer.convert_tokens_to_ids(missing)

    def grow_embeddings(self) -> None:
        """Make room for the tokens that were added to the tokenizer."""
        if len(self.tokenizer) > self.model.get_input_embeddings().num_embeddings:
            self.model.resize_token_embeddings(len(self.tokenizer))

    def encode_inputs(self, prompt: Prompt, inputs: Sequence[Input], max_tokens: int) -> tuple[list[list[int]], int]:
        """Each input's prompt as ids, leaving room for an answer of `max_tokens`; and how many inputs were cut."""
        if max_tokens > self.positions - self.causal:
            raise BenchError(f"the setting max_tokens is {max_tokens}, but the model has {self.positions} positions.")
        return self.fit_inputs(prompt, inputs, [max_tokens] * len(inputs))

    def fit_inputs(
        self, prompt: Prompt, inputs: Sequence[Input], answer_lengths: Sequence[float]
    ) -> tuple[list[list[int]], int]:
        """`encode_inputs`, where each input needs its own room for an answer."""
        prompts, cut = self.encode_prompts([prompt.conversation(input) for input in inputs]), 0
        for index, (input, answer_length) in enumerate(zip(inputs, answer_lengths, strict=True)):
            room = self.positions - answer_length * self.causal
            too_long = len(prompts[index]) > room
            cut += too_long or prompt.cuts(input)
            if too_long:
                prompts[index] = self._shortened(prompt, input, room)
        return prompts, cut

    def encode_prompts(self, conversations: Sequence[Conversation]) -> list[list[int]]:
        """The ids that the model reads before it answers."""
        texts = [
            self._render([{**turn, "content": self._escape(turn["content"])} for turn in c]) for c in conversations
        ]
        # A chat template writes the control tokens itself.
        ids = self._encode(texts, special=not self.has_chat_template)
        if self.causal and not self.has_chat_template:
            return [row[:-1] if row[-1:] == [self.tokenizer.eos_token_id] else row for row in ids]
        return ids

    def encode_answers(self, texts: Sequence[str], *, exactly: bool = False) -> list[list[int]]:
        """The ids that the model should write, with their end. `exactly` spells out a control token with no space."""
        space, end = " " * (self.causal and not self.has_chat_template), self.tokenizer.eos_token_id
        texts = [space + (text if exactly else self._escape(text)) for text in texts]
        ids = self._encode(texts, special=not self.causal, split_special_tokens=exactly)
        return [row if end in row else [*row, end] for row in ids]

    def answer_room(self, prompt: Sequence[int]) -> float:
        """The most tokens that the model has positions to write after a prompt."""
        return self.positions - len(prompt) * self.causal

    def decode(self, ids: Sequence[int]) -> str:
        """The text of an answer's ids, with no control tokens but those that mark reasoning."""
        # A token that is a whole word carries no space of its own, and `decode` would join it to the word before.
        runs: list[list[int]] = [[]]
        for number in ids:
            if number in self._whole_words:
                runs += [[number], []]
            elif number not in self._unwritten:
                runs[-1].append(number)
        parts = [self.tokenizer.decode(run, clean_up_tokenization_spaces=False) for run in runs]
        return " ".join(filter(None, (part.strip(" ") for part in parts)))

    def _shortened(self, prompt: Prompt, input: Input, room: float) -> list[int]:
        """The prompt with as much of the input as there is room for."""

        def encoded(characters: int) -> list[int]:
            return self.encode_prompts([replace(prompt, max_characters=characters).conversation(input)])[0]

        lengths = range(1, prompt.max_characters or len(prompt.conversation(input)[-1]["content"]))
        if characters := bisect_right(lengths, room, key=lambda characters: len(encoded(characters))):
            return encoded(characters)
        raise BenchError(
            f'the prompt for the input "{input.id}" takes {len(encoded(0))} tokens without that input, '
            f"but the model's {self.positions} positions leave room for {room}.\n"
            "Lower the setting shots, max_input_characters or max_tokens, or take a larger model."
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

    def _encode(self, texts: list[str], *, special: bool, **options: bool) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=special, verbose=False, **options)["input_ids"] if texts else []
