"""Which tokens and case a built-in metric counts. Only the references decide, so that all systems are scored alike."""

from functools import cached_property
from itertools import chain
from typing import ClassVar, get_args

from nlgbench.api.errors import Inapplicable, unknown
from nlgbench.api.metric import Case, Metric, TestSet
from nlgbench.text.scripts import MUCH, SOME, Script, lacks_english, script_of
from nlgbench.text.tokenising import Tokenising, check_tokeniser

_NEED_SPACES = ("13a", "intl", "ptb", "rouge", "none")


class TokenMetric(Metric):
    """Counts the tokens that were asked for, or the test set's final ones, or else those of the official tool.

    Where the last two cannot cut the references' script, a tokeniser that can takes their place.
    """

    tasks = ()
    official_tokens: ClassVar[str] = "13a"
    official_case: ClassVar[Case] = "lower"
    english_only: ClassVar[bool] = False
    variant: ClassVar[str] = ""

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        if test_set.case not in (None, *get_args(Case)):
            raise unknown("case", str(test_set.case), get_args(Case))
        check_tokeniser(test_set.tokeniser)
        if self.english_only and max(self._script.beyond_ascii, self._script.unspaced) >= MUCH:
            raise Inapplicable(
                f"{self.label} is for English only, and the references are in another script. "
                "chrf and bleu suit any language."
            )

    @cached_property
    def tokenise(self) -> Tokenising:
        return Tokenising(self.test_set.tokeniser or self._fitting_tokens, self.lower)

    @property
    def lower(self) -> bool:
        return (self.test_set.case or ("keep" if self.test_set.tokenised else self.official_case)) == "lower"

    @property
    def signature(self) -> str:
        return f"{self.variant}|{self.tokenise.signature}".removeprefix("|")

    @property
    def note(self) -> str:
        script, tokens = self._script, self.tokenise.name
        if self._uncut >= SOME and tokens in _NEED_SPACES:
            return (
                f"About {script.unspaced:.0%} of the references' text is {script.language}, which is not cut into "
                f"words here, so scores of words miss most of its matches. --tokeniser {script.tokeniser} cuts it."
            )
        if tokens not in (self.test_set.tokeniser, self._usual_tokens):
            if tokens == "intl":
                return "ROUGE counts the tokens of --tokeniser intl, because its own have no letters but A to Z."
            return f"The references are {script.language}, so words are counted as with --tokeniser {tokens}."
        if self.english_only and self.test_set.shared(_lacks_english):
            return f"{self.label} is for English only, and the references do not look English."
        if tokens == "rouge" and script.beyond_ascii >= SOME:
            return (
                f"ROUGE's own tokens drop the letters other than A to Z, {script.beyond_ascii:.0%} of the references' "
                "characters. --tokeniser intl keeps them."
            )
        return ""

    @property
    def _usual_tokens(self) -> str:
        return "none" if self.test_set.tokenised else self.official_tokens

    @property
    def _fitting_tokens(self) -> str:
        if self._uncut >= MUCH:
            return self._script.tokeniser
        return "intl" if self._usual_tokens == "rouge" and self._script.beyond_ascii >= MUCH else self._usual_tokens

    @property
    def _uncut(self) -> float:
        """The share of the references that needs a tokeniser for scripts without spaces."""
        said_to_be_cut = self.test_set.tokenised or self.test_set.tokeniser == "none"
        return 0.0 if said_to_be_cut and self._script.cut else self._script.unspaced

    @property
    def _script(self) -> Script:
        return self.test_set.shared(_script)


def _script(test_set: TestSet) -> Script:
    return script_of(list(chain.from_iterable(test_set.references)))


def _lacks_english(test_set: TestSet) -> bool:
    return lacks_english(list(chain.from_iterable(test_set.references)))
