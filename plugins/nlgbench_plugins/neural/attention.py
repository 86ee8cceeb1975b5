"""An LSTM that attends to its input at each step (Gete 2018, equations 9 to 13 and 15 to 19)."""

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.graphs import Graphs
from nlgbench_plugins.neural.hardware import linear, product_dtype
from nlgbench_plugins.neural.model import State
from nlgbench_plugins.neural.recurrence import Recurrence, negative_powers

# From this many units on, the compiled energies save more time than loading numba takes.
MANY_UNITS = 256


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
        keys = linear(attended, self.key.weight)
        state = {"keys": keys, "values": attended, "mask": mask}
        if keys.is_cpu and torch.is_inference_mode_enabled() and keys.shape[2] >= MANY_UNITS:
            state["powers"] = negative_powers(2 * keys)
        return state

    def forward(
        self, lstm: nn.LSTM, given: Tensor, hidden: Tensor, cells: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Run `lstm` from `hidden` and `cells` (layers, batch, units) over `given` (batch, steps, size) and contexts.

        Gives what W_op multiplies in equation 19, (batch, steps, units), and the new `hidden` and `cells`.
        """
        # Products with weights may be in bfloat16. The cells and the attention, which sum many terms, never are.
        quick, exact = product_dtype(self.query.weight), self.query.weight.dtype
        layers = []
        for depth, (from_input, from_hidden, bias, other_bias) in enumerate(lstm.all_weights):
            if depth == 0:
                from_given, from_input = from_input.split([given.shape[2], state["values"].shape[2]], 1)
                added = linear(given.transpose(0, 1), from_given, bias + other_bias)
            else:
                added = (bias + other_bias).to(quick).expand_as(added)
            layers += [added, from_input.to(quick), from_hidden.to(quick), hidden[depth], cells[depth]]
        keys, values = (state[name].to(exact).contiguous() for name in ("keys", "values"))
        attention = [self.query.weight.to(quick), self.energy.weight[0], keys, values]
        dropout, powers = lstm.dropout if self.training else 0.0, state.get("powers")

        def loop(padding: Tensor, *tensors: Tensor) -> tuple[Tensor, ...]:
            return Recurrence.apply(dropout, padding, powers, *tensors)

        with torch.autocast(given.device.type, enabled=False):
            arguments = ~state["mask"], *attention, *layers
            results = self.graphs(loop, arguments) if self.graphs and self.training else loop(*arguments)
            states, contexts, hidden, cells = results
        features = torch.cat([states.transpose(0, 1), contexts.transpose(0, 1), given.to(quick)], 2)
        return linear(features, self.merge.weight), hidden, cells
