"""An LSTM that attends to its input at each step (Gete 2018, equations 9 to 13 and 15 to 19)."""

from functools import partial

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.attention_steps import AttentionSteps, CompiledAttentionSteps, powers
from nlgbench_plugins.neural.cell import run_lstm
from nlgbench_plugins.neural.graphs import Graphs
from nlgbench_plugins.neural.hardware import linear, product_dtype
from nlgbench_plugins.neural.model import State
from nlgbench_plugins.neural.recurrence import Recurrence

#: The kind of device on which attention runs as compiled loops.
COMPILED_ON = "cpu"


class Attention(nn.Module):
    def __init__(self, given: int, attended: int, units: int, graphs: bool = False) -> None:
        super().__init__()
        self.graphs = Graphs() if graphs else None
        self.key = nn.Linear(attended, units, bias=False)  # W_he
        self.query = nn.Linear(units, units, bias=False)  # W_se
        self.energy = nn.Linear(units, 1, bias=False)  # W_oe
        self.merge = nn.Linear(units + attended + given, units, bias=False)  # W_sp, W_cp and W_xp, side by side

    def remember(self, attended: Tensor, mask: Tensor) -> State:
        """What no step changes, for states (inputs, words, size)."""
        keys, compiled = linear(attended, self.key.weight), attended.device.type == COMPILED_ON
        dtype = self.key.weight.dtype if compiled else keys.dtype
        state = {"keys": keys.to(dtype), "values": attended.to(dtype).contiguous(), "mask": mask}
        return state | {"powers": powers(state["keys"].detach())} if compiled else state

    def forward(
        self, lstm: nn.LSTM, given: Tensor, hidden: Tensor, cells: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Run `lstm` from `hidden` and `cells` (layers, batch, units) over `given` (batch, steps, size) and contexts.

        Gives what W_op multiplies in equation 19, (batch, steps, units), and the new `hidden` and `cells`.
        """
        searching = given.shape[1] == 1 and not torch.is_grad_enabled()
        run = self._one_step if searching else self._all_steps
        states, contexts, hidden, cells = run(lstm, given, hidden, cells, state)
        features = torch.cat([states, contexts.to(states.dtype), given.to(states.dtype)], 2)
        return linear(features, self.merge.weight), hidden, cells

    def _one_step(
        self, lstm: nn.LSTM, given: Tensor, hidden: Tensor, cells: Tensor, state: State
    ) -> tuple[Tensor, ...]:
        keys, beams = state["keys"], len(given) // len(state["keys"])
        energy = self.energy.weight[0].to(keys.dtype)
        attention = _attention(1, beams, state["mask"], state.get("powers"), energy, keys, state["values"])
        contexts = attention.forward(0, linear(hidden[-1], self.query.weight))[:, None]
        states, hidden, cells = run_lstm(lstm, torch.cat([given, contexts], 2), hidden, cells)
        return states, contexts, hidden, cells

    def _all_steps(
        self, lstm: nn.LSTM, given: Tensor, hidden: Tensor, cells: Tensor, state: State
    ) -> tuple[Tensor, ...]:
        # Products with weights may be in bfloat16. The cells, which sum many terms, never are.
        quick, keys, values = product_dtype(self.query.weight), state["keys"], state["values"]
        tensors = [self.query.weight.to(quick), self.energy.weight[0].to(keys.dtype), keys, values]
        for depth, (from_input, from_hidden, bias, other_bias) in enumerate(lstm.all_weights):
            if depth == 0:
                from_given, from_input = from_input.split([given.shape[2], values.shape[2]], 1)
                added = linear(given.transpose(0, 1), from_given, bias + other_bias)
            else:
                added = (bias + other_bias).to(quick).expand_as(added)
            tensors += [added, torch.cat([from_input, from_hidden], 1).to(quick), hidden[depth], cells[depth]]

        def loop(mask: Tensor, *tensors: Tensor) -> tuple[Tensor, ...]:
            attending = partial(_attention, given.shape[1], 1, mask, state.get("powers"))
            return Recurrence.apply(lstm.dropout if self.training else 0.0, attending, *tensors)

        with torch.autocast(given.device.type, enabled=False):
            arguments = state["mask"], *tensors
            results = self.graphs(loop, arguments) if self.graphs and self.training else loop(*arguments)
        states, contexts, hidden, cells = results
        return states.transpose(0, 1), contexts.transpose(0, 1), hidden, cells


def _attention(
    steps: int, beams: int, mask: Tensor, key_powers: Tensor | None, energy: Tensor, keys: Tensor, values: Tensor
) -> AttentionSteps | CompiledAttentionSteps:
    if key_powers is None:
        return AttentionSteps(steps, beams, mask, energy, keys, values)
    return CompiledAttentionSteps(steps, beams, mask, energy, key_powers, values)
