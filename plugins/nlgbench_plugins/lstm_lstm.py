"""LSTM-LSTM (Gete 2018, §5.2): the description's last state is the decoder's first."""

from torch import Tensor, nn

from nlgbench import System, hookimpl
from nlgbench_plugins.neural import START, Condition, LstmEncoder, Route, Sizes, Source, hooks, last_real
from nlgbench_plugins.neural.thesis import EncoderSettings, ReviewGenerator, review_system

#: The bias of a gate that must stay open or shut for a whole review.
HELD = 6.0
#: The size of the one entry in which START's embedding differs from every word's.
MARK = 8.0


class LstmLstm(ReviewGenerator):
    def __init__(self, config: EncoderSettings, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        self.encoder = LstmEncoder(sizes.source, config.embedding, config.encoder_units)
        same = config.encoder_units == config.units
        self.resize = nn.Identity() if same else nn.Linear(config.encoder_units, config.units)

    def condition(self, source: Source) -> Condition:
        return Condition(initial=self.resize(self.summary(source)))

    def summary(self, source: Source) -> Tensor:
        return last_real(self.encoder(source.words), source.words)

    def connect(self, route: Route) -> None:
        """The first hidden state is gone after one step, so the route's cells take it in at START, and then keep it."""
        route = self.carry(route)
        from_input, from_hidden, bias, _ = self.route_weights(0, len(route.bias))
        if isinstance(self.resize, nn.Linear):
            self.resize.weight[: len(route.bias)], self.resize.bias[: len(route.bias)] = route.weight, route.bias
            from_hidden[2].fill_diagonal_(1)
        else:
            from_hidden[2], bias[2] = route.weight, route.bias
        self.embedding.weight[:, 0] = 0
        self.embedding.weight[START, 0] = MARK
        from_input[0, :, 0], bias[0], bias[1] = 2 * HELD / MARK, -HELD, HELD


@hookimpl
def system() -> System:
    return review_system("lstm-lstm", "The description's last LSTM state starts the decoder")


train, generate = hooks(LstmLstm)
