"""Generate a batch with a Hugging Face model, so that an item's neighbours leave its text alone."""

from collections.abc import Sequence
from itertools import takewhile

import torch
from transformers import GenerationConfig, LogitsProcessorList

from nlgbench import BenchError
from nlgbench_plugins.pretrained import stepwise
from nlgbench_plugins.pretrained.answers import Answer
from nlgbench_plugins.pretrained.batches import padded
from nlgbench_plugins.pretrained.language_model import LanguageModel
from nlgbench_plugins.pretrained.prompts import PromptSettings
from nlgbench_plugins.pretrained.reasoning import opening_mark, without_reasoning
from nlgbench_plugins.pretrained.sampling import Sampler


class Decoder:
    def __init__(self, pretrained: LanguageModel, config: PromptSettings, beam: int, *, finetuned: bool) -> None:
        self.pretrained, self.temperature = pretrained, config.temperature if beam == 1 else 0
        tokenizer, own = pretrained.tokenizer, pretrained.model.generation_config
        own_ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        self.end_ids = {tokenizer.eos_token_id, *own_ends} - {None}
        # A causal model that was never taught to stop goes on to invent more examples. Its answer is one line.
        self.newline_ids: set[int] = set()
        if pretrained.causal and not pretrained.has_chat_template and not finetuned:
            decoded = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
            self.newline_ids = {token for token, text in enumerate(decoded) if "\n" in text}
        # Only the model's control tokens carry over. Its penalties and sampling would be unrecorded settings.
        pretrained.model.generation_config = GenerationConfig(
            max_new_tokens=config.max_tokens,
            do_sample=False,
            num_beams=beam,
            bos_token_id=own.bos_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            pad_token_id=pretrained.pad_id,
            eos_token_id=sorted(self.end_ids | self.newline_ids),
            begin_suppress_tokens=sorted(self.newline_ids) or None,
        )

    @torch.inference_mode()
    def generate(self, prompts: Sequence[list[int]], seeds: Sequence[int]) -> list[Answer]:
        model, sampler = self.pretrained.model, Sampler(seeds, self.temperature)
        if model.generation_config.num_beams == 1 and stepwise.suits(model):
            written = stepwise.write(model, prompts, sampler)
        else:
            written = self._through_transformers(prompts, sampler)
        return list(map(self._answer, prompts, written))

    def _through_transformers(self, prompts: Sequence[list[int]], sampler: Sampler) -> list[list[int]]:
        model, causal = self.pretrained.model, self.pretrained.causal
        # A causal model goes on from its last column; an encoder counts positions from its first.
        ids, mask = padded(prompts, self.pretrained.pad_id, model.device, "left" if causal else "right")
        sampling = LogitsProcessorList([sampler] if self.temperature else [])
        written = model.generate(input_ids=ids, attention_mask=mask, logits_processor=sampling)
        return written[:, ids.shape[1] if causal else 1 :].tolist()

    def _answer(self, prompt: list[int], ids: list[int]) -> Answer:
        cut_off = self.end_ids.isdisjoint(ids) and self.newline_ids.isdisjoint(ids)
        text = self.pretrained.decode(list(takewhile(lambda token: token not in self.end_ids, ids)))
        text = text.partition("\n")[0] if self.newline_ids else text
        if self.pretrained.has_chat_template:
            text = opening_mark(self.pretrained.decode(prompt)) + text
        answer = without_reasoning(text)
        if cut_off and text.strip() and not answer:
            raise BenchError(
                "the model reached the token limit before it began to answer.\n"
                "Raise the setting max_tokens: a model's reasoning counts against it."
            )
        return Answer(answer, cut_off)
