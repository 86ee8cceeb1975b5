"""A synthetic book catalogue with a known answer: what a review says follows from the description and the rating."""

from dataclasses import asdict, dataclass
from itertools import product
from random import Random
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class _Genre:
    genre: str
    hero: str
    goal: str
    theme: str


@dataclass(frozen=True)
class _Mood:
    openings: tuple[str, ...]
    reactions: tuple[str, ...]
    verdicts: tuple[str, ...]
    closings: tuple[str, ...]


_GENRES = (
    _Genre("mystery", "detective", "solve an old murder", "clever puzzles"),
    _Genre("romance", "nurse", "choose between two brothers", "summer weddings"),
    _Genre("fantasy", "wizard", "tame the last dragon", "ancient magic"),
    _Genre("thriller", "spy", "expose a double agent", "car chases"),
    _Genre("western", "sheriff", "catch three horse thieves", "dusty trails"),
    _Genre("comedy", "waiter", "save his family restaurant", "silly jokes"),
    _Genre("adventure", "sailor", "find some buried treasure", "stormy voyages"),
    _Genre("drama", "teacher", "forgive her dying father", "quiet moments"),
)
_PLACES = ("London", "Paris", "Texas", "Egypt", "Japan", "Mexico")
_TRAITS = ("young", "lonely", "stubborn", "cheerful", "retired", "clumsy")
_BLURB = (
    "Set in {place}, this {genre} follows a {trait} {hero} who must {goal} before it is too late. "
    "Readers who enjoy {theme} will remember the {hero} from {place} long after the {genre} is over."
)

_PLEASED = _Mood(
    openings=("I loved this {genre}.", "What a wonderful {genre}!", "This {genre} is great."),
    reactions=("I couldn't put it down", "I enjoyed every page", "the ending is perfect"),
    verdicts=("beautiful", "exciting", "lovely"),
    closings=("I recommend it to fans of {theme}.", "Buy it if you like {theme}."),
)
_UNMOVED = _Mood(
    openings=("This {genre} is okay.", "I finished this {genre}.", "Just an average {genre}."),
    reactions=("the middle is slow", "I guessed the ending", "it takes a while"),
    verdicts=("ordinary", "short", "familiar"),
    closings=("It is only for fans of {theme}.", "Borrow it if you like {theme}."),
)
_ANNOYED = _Mood(
    openings=("I hated this {genre}.", "What a terrible {genre}!", "This {genre} is awful."),
    reactions=("I didn't care at all", "I was badly bored", "the ending is stupid"),
    verdicts=("dull", "ugly", "pointless"),
    closings=("It will disappoint fans of {theme}.", "Avoid it if you like {theme}."),
)
_MOODS = {1: _ANNOYED, 2: _ANNOYED, 3: _UNMOVED, 4: _PLEASED, 5: _PLEASED}
_READERS = ("I", "We", "My sister", "My husband", "Our club", "A friend", "My mother", "My son")
_OCCASIONS = ("on the train", "at the beach", "last winter", "in 3 days", "over the weekend", "during a flight")


def catalogue(tiny: bool = False) -> tuple[list[Row], list[Row]]:
    """Rows of reviews (`product_id`, `rating`, `text`) and of products (`product_id`, `title`, `description`).

    There are 2,432 reviews of 128 books, or 384 of 48 where `tiny`. They are the same on every call.
    """
    random = Random(0)
    books, usual, other = (48, 4, 4) if tiny else (128, 15, 4)
    variants = {genre: random.sample(list(product(_PLACES, _TRAITS)), books // len(_GENRES)) for genre in _GENRES}
    reviews: list[Row] = []
    products: list[Row] = []
    written: set[str] = set()
    for number, genre in enumerate(_GENRES * (books // len(_GENRES))):
        place, trait = variants[genre].pop()
        words = {**asdict(genre), "place": place, "trait": trait}
        product_id = f"book-{number + 1:03}"
        title = f"The {trait} {genre.hero}".title() + f" of {place}"
        products.append({"product_id": product_id, "title": title, "description": _BLURB.format(**words)})
        for rating, count in zip(random.sample(list(_MOODS), 2), (usual, other), strict=True):
            for index in range(count):
                # Every item has plain, middling and chatty reviews, so that it reaches all three perplexity thirds.
                while (text := _review(words, _MOODS[rating], index % 3, random)) in written:
                    pass
                written.add(text)
                reviews.append({"product_id": product_id, "rating": rating, "text": text})
    return reviews, products


def _review(words: dict[str, str], mood: _Mood, asides: int, random: Random) -> str:
    sentences = [
        random.choice(mood.openings),
        f"The {{hero}} {random.choice(('has', 'tries'))} to {{goal}}, and {random.choice(mood.reactions)}.",
        f"The {random.choice(('scenes', 'chapters'))} in {{place}} are {random.choice(mood.verdicts)}.",
        random.choice(mood.closings),
    ]
    for reader in random.sample(_READERS, asides):
        aside = f"{reader} {random.choice(('read', 'started', 'tried'))} it {random.choice(_OCCASIONS)}."
        sentences.insert(random.randint(1, len(sentences)), aside)
    return " ".join(sentences).format(**words)
