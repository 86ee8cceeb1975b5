"""LSTM-Att (Gete 2018, §5.3): the decoder attends to the description's states at every step."""

from nlgbench import System, hookimpl
from nlgbench_plugins.neural import Condition, LstmEncoder, Sizes, Source, hooks
from nlgbench_plugins.neural.thesis import EncoderSettings, ReviewGenerator, review_system


class LstmAtt(ReviewGenerator):
    def __init__(self, config: EncoderSettings, sizes: Sizes) -> None:
        super().__init__(config, sizes, attended=config.encoder_units)
        self.encoder = LstmEncoder(sizes.source, config.embedding, config.encoder_units)

    def condition(self, source: Source) -> Condition:
        return Condition(attended=self.encoder(source.words))


@hookimpl
def system() -> System:
    return review_system("lstm-att", "The decoder attends to the input at every step", tasks=None)


train, generate = hooks(LstmAtt)
