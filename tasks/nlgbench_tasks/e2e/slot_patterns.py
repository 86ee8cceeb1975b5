"""How the dataset's writers express each value, as regular expressions over lower-case text with single spaces.

A value that is not listed here, such as a name, is expressed by itself. One phrase may serve several values:
"cheap" is right both for `cheap` and for `less than £20`.

Scores must stay comparable with published ones, so some fair wordings that the organisers' script does not accept
are left out here too: "mid-priced", "highly priced", "£20-£25", "for adults".
"""

_GAP = r"[- ]+"


def _within(words: int) -> str:
    return rf"(?: \w+){{0,{words}}}"


def _priced(level: str) -> list[str]:
    """A price level before or after its noun: "low-priced", "the price range is low"."""
    return [rf"(?:{level}){_GAP}price[ds]?", rf"prices?(?: range)?{_within(3)} (?:{level})"]


def _rated(level: str) -> list[str]:
    return [
        rf"(?:{level})(?:ly)?{_GAP}(?:(?:customer|costumer|consumer){_GAP})?(?:rat(?:ed|ings?)|reviews?)",
        rf"(?:rat(?:ed|ings?)|reviews?){_within(2)} (?:{level})(?:ly)?",
    ]


def _stars(number: str) -> list[str]:
    return [rf"(?:{number}) out of (?:5|five)(?: stars)?", rf"(?:{number}){_GAP}stars?"]


_CHEAP = [r"(?:cheap|inexpensive)(?:ly)?", r"affordabl[ey]", *_priced("low")]
_MIDDLING = [r"affordable", r"not cheap", *_priced("(?:moderate|average)(?:ly)?|reasonabl[ey]")]
_DEAR = [r"expensive", r"not cheap", *_priced("high")]
_BAD = _rated("low|poor|bad")
_FAIR = _rated("average")
_GOOD = _rated("high|good|great|excellent|well")

_YOUNG = r"(?:famil(?:y|ies)|kids?|child(?:ren)?)"
_NOT = r"(?:not|non|no|isn't)"

#: Slot, then value. Where a phrase serves several values and none is the input's, the first one is counted.
PATTERNS: dict[str, dict[str, list[str]]] = {
    "eatType": {"coffee shop": [rf"coffee{_GAP}shop", r"caf[eé]"], "pub": ["pub"], "restaurant": ["restaurant"]},
    "food": {
        "Chinese": ["chinese"],
        "English": ["english", "british"],
        "Fast food": [rf"fast{_GAP}food"],
        "French": ["french"],
        "Indian": ["indian"],
        "Italian": ["italian"],
        "Japanese": ["japanese", "sushi"],
    },
    "priceRange": {
        "cheap": _CHEAP,
        "less than £20": [r"(?:less than|under) £? ?20", *_CHEAP],
        "moderate": _MIDDLING,
        "£20-25": [r"£? ?20 ?(?:- ?|to £?)25", *_MIDDLING],
        "high": _DEAR,
        "more than £30": [r"(?:more than|over) £? ?30", *_DEAR],
    },
    "customer rating": {
        "1 out of 5": [*_stars("1|one"), *_BAD],
        "3 out of 5": [*_stars("3|three"), *_FAIR],
        "5 out of 5": [*_stars("5|five"), *_GOOD],
        "high": [*_stars("5|five"), *_GOOD],
        "average": [*_stars("3|three"), *_FAIR],
        "low": [*_stars("1|one"), *_BAD],
    },
    "area": {
        "city centre": [
            r"(?:city|town) cent(?:re|er)",
            r"cent(?:re|er) of (?:the )?(?:city|town)",
            r"in the cent(?:re|er)",
        ],
        "riverside": [r"river(?:side)?"],
    },
    "familyFriendly": {
        "no": [
            rf"{_NOT}{_within(2)}{_GAP}{_YOUNG}(?:{_GAP}(?:friendly|orient(?:at)?ed))?",
            rf"adults?{_GAP}(?:only|oriented)",
            rf"{_YOUNG} (?:are )?not (?:welcome|allowed)",
        ],
        "yes": [
            rf"{_YOUNG}{_GAP}(?:friendly|orient(?:at)?ed)",
            rf"(?:for|welcomes?|allows?) {_YOUNG}",
            rf"{_YOUNG} (?:are )?(?:welcome|allowed)",
        ],
    },
}
