"""Word embeddings, and the LSTM that reads a text."""

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.corpus import UNKNOWN, Tokens


def embedding(words: int, size: int) -> nn.Embedding:
    """An embedding in which a word that training never saw is zero, and so says nothing."""
    return nn.Embedding(words, size, padding_idx=UNKNOWN)


def lstm(inputs: int, units: int, layers: int = 1, dropout: float = 0.0) -> nn.LSTM:
    """An LSTM over (batch, words, inputs), with dropout between its layers."""
    return nn.LSTM(inputs, units, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)


class LstmEncoder(nn.Module):
    """One LSTM layer over a text's embeddings, or one in each direction. `size` is that of its states."""

    def __init__(self, words: int, embedding_size: int, units: int, bidirectional: bool = False) -> None:
        super().__init__()
        self.size = 2 * units if bidirectional else units
        self.embedding = embedding(words, embedding_size)
        self.forwards = lstm(embedding_size, units)
        self.backwards = lstm(embedding_size, units) if bidirectional else None

    @torch.no_grad()
    def lengthen_memory(self) -> None:
        """Small embeddings, and gates that keep a word for 5 to 60 steps. PyTorch's halve it at every step."""
        self.embedding.weight.mul_(0.1)
        for layer in filter(None, (self.forwards, self.backwards)):
            _, _, bias, other_bias = layer.all_weights[0]
            other_bias.zero_()
            input_gate, forget_gate, _, _ = bias.zero_().chunk(4)
            input_gate.copy_(forget_gate.uniform_(5, 60).log_() / -2)

    def forward(self, text: Tokens) -> Tensor:
        """The state at each word: (batch, words, size). Those at padding mean nothing."""
        # Padding is always read last, so it reaches no real state. Packed sequences would lose the fused CPU kernel.
        embedded = self.embedding(text.ids)
        states = self.forwards(embedded)[0]
        if self.backwards is None:
            return states
        places = torch.arange(text.ids.shape[1], device=text.ids.device)
        mirror = torch.where(text.mask, text.lengths[:, None] - 1 - places, places)[:, :, None]
        return torch.cat([states, self.backwards(embedded.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)], 2)
