"""Load a model from the Hugging Face Hub or a folder: from safetensors alone, and running none of its own code."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError

from nlgbench import BenchError

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")


class Checkpoint:
    """A model's files. `revision` is the commit that they come from, where they are on the Hub."""

    def __init__(self, name: str, revision: str) -> None:
        transformers.logging.disable_progress_bar()
        folder = Path(name).expanduser()
        if name.startswith((".", "/", "~")) and not folder.is_dir():
            raise ValueError("there is no such folder.")
        self.source, self.revision = (str(folder), revision) if folder.is_dir() else (name, _commit(name, revision))
        self._options = {"revision": self.revision, "trust_remote_code": False}
        self.config = transformers.AutoConfig.from_pretrained(self.source, **self._options)

    def tokenizer(self) -> Any:
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, **self._options)
        # Without its files, transformers builds a tokenizer that knows only the control tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("it has no tokenizer.")
        return tokenizer

    def model(self, kind: Any, dtype: torch.dtype | str, unused: str = "\0") -> Any:
        """transformers would fill in absent weights at random. Only those whose names hold `unused` may be absent."""
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # it lists each weight in the files that the model leaves out
        try:
            model, report = kind.from_pretrained(
                self.source,
                config=self.config,
                dtype=dtype,
                use_safetensors=True,
                output_loading_info=True,
                **self._options,
            )
        finally:
            transformers.logging.set_verbosity(verbosity)
        if absent := [name for name in report["missing_keys"] if unused not in name]:
            raise ValueError(f"its files lack weights, such as {min(absent)}.")
        return model


@contextmanager
def loading(name: str, wanted: str) -> Iterator[None]:
    """Turn a failure to load into an error that says which kind of model is `wanted`."""
    try:
        yield
    except (ImportError, OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise BenchError(
            f'the model "{name}" cannot be loaded: {cause}\n'
            f"Give the name or folder of {wanted} that has its tokenizer and safetensors weights, "
            "and needs no code of its own."
        ) from error


def _commit(name: str, revision: str) -> str:
    """The commit that a revision names, once its files prove to hold safetensors.

    Where they do not, transformers would send the user's token to an outside service, to have the weights converted.
    """
    commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    for file in _WEIGHTS:
        with suppress(EntryNotFoundError):
            hf_hub_download(name, file, revision=commit)
            return commit
    raise ValueError("no safetensors weights were found among its files, and pickled ones are never loaded.")
