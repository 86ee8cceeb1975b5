import ast
import gzip
import json
import re
from html.parser import HTMLParser

import pytest
from made_catalogues import catalogue, counts, kept_from
from serving import serving

import nlgbench
from nlgbench import BenchError

ADDRESSES = {
    "2014": ("/reviews_Gift_Cards.json.gz", "/meta_Gift_Cards.json.gz"),
    "2018": ("/categoryFiles/Gift_Cards.json.gz", "/metaFiles2/meta_Gift_Cards.json.gz"),
    "2023": ("/review_categories/Gift_Cards.jsonl.gz", "/meta_categories/meta_Gift_Cards.jsonl.gz"),
}
FIELDS = {
    "2014": ("asin", "overall", "reviewText"),
    "2018": ("asin", "overall", "reviewText"),
    "2023": ("parent_asin", "rating", "text"),
}


def packed(rows, spell=json.dumps):
    return gzip.compress("".join(spell(row) + "\n" for row in rows).encode())


def edition(year):
    """One catalogue, with that edition's layout and quirks."""
    products, reviews = catalogue(5)
    id, rating, text = FIELDS[year]
    written = [{"asin": "variant", id: i, rating: float(r), text: t.replace(" ", "<br />", 1)} for i, r, t in reviews]
    written += [written[0], {id: "0000", rating: 5.0}, {**written[1], rating: 0.0}]
    listed = [{id: i, "description": f"It's &quot;{d}&quot;"} for i, d in products]
    if year != "2014":
        listed = [
            {**row, "description": [f"<p>{part}</p>" for part in row["description"].split(" ", 1)]} for row in listed
        ]
    listed += [listed[0], {id: "bare"}, {id: "null", "description": None}]
    return packed(written), packed(listed, repr if year == "2014" else json.dumps)


@pytest.fixture
def published():
    return {path: body for year, paths in ADDRESSES.items() for path, body in zip(paths, edition(year), strict=True)}


@pytest.fixture
def server(published, tmp_path, monkeypatch):
    with serving(published) as server:
        monkeypatch.setenv("NLGBENCH_AMAZON_URL", server.url)
        monkeypatch.setenv("NLGBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.mark.parametrize("year", ADDRESSES)
def test_an_edition_is_downloaded_once_and_gives_what_its_files_on_disk_give(server, tmp_path, year):
    for spelling in ("Gift_Cards", "Gift Cards"):
        downloaded = nlgbench.prepare("reviews", amazon=f"{year}:{spelling}", workspace=tmp_path)
    assert sorted(server.asked) == sorted(ADDRESSES[year])
    assert downloaded.name == f"amazon-{year}-gift_cards"

    paths = tmp_path / "reviews.json.gz", tmp_path / "meta.json.gz"
    for path, body in zip(paths, edition(year), strict=True):
        path.write_bytes(body)
    on_disk = nlgbench.prepare("reviews", reviews=paths[0], products=paths[1], workspace=tmp_path)
    assert on_disk.examples("train") == downloaded.examples("train")

    kept = kept_from(*paths)
    products, reviews = catalogue(5)
    assert {id: p.description for id, p in kept.products.items()} == {id: f'It\'s "{d}"' for id, d in products}
    assert {(r.product_id, str(r.rating), r.text) for r in kept.reviews} == set(reviews)
    assert counts(kept, "reviews") == {
        **{"read": 63, "no review text": 1, "no whole rating from 1 to 5": 1},
        **{"same text as another review": 1, "kept": 60},
    }


def test_a_damaged_download_is_an_error_and_is_fetched_again(server, published, tmp_path):
    path = ADDRESSES["2018"][0]
    whole, published[path] = published[path], published[path][:-30]
    with pytest.raises(BenchError, match=r"Gift_Cards\.json\.gz is cut off or damaged"):
        nlgbench.prepare("reviews", amazon="2018:Gift_Cards", workspace=tmp_path)
    published[path] = whole
    assert nlgbench.prepare("reviews", amazon="2018:Gift_Cards", workspace=tmp_path).sizes["test"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"amazon": "Books"}, "must be an edition"),
        ({"amazon": "2015:Books"}, "must be an edition"),
        ({"amazon": "2014:"}, "must be an edition"),
        ({"amazon": "2014:Boks"}, r"(?s)404.*Check the category's spelling"),
        ({"amazon": "2014:Gift_Cards", "reviews": "mine.csv"}, "does not go with --reviews"),
        ({}, "no reviews are named"),
    ],
)
def test_a_wrong_choice_of_source_is_explained(server, tmp_path, options, message):
    with pytest.raises(BenchError, match=message):
        nlgbench.prepare("reviews", workspace=tmp_path, **options)


def words(value):
    """The words that a browser would show, by the standard library's parser."""
    parser, parts = HTMLParser(), []
    parser.handle_data = lambda data: parts.append("" if parser.cdata_elem else data)
    parser.handle_starttag = parser.handle_endtag = lambda tag, *_: parts.append(" " * (tag in BLOCKS))
    parser.feed(" ".join(value) if isinstance(value, list) else value or "")
    parser.close()
    return "".join(parts).split()


BLOCKS = {"br", "p", "div", "li", "ul", "h4", "img", "td", "th", "tr"}


@pytest.mark.parametrize(
    ("year", "reviews", "products"), [("2014", 1000, 1000), ("2018", 2972, 1547), ("2023", 10, 1137)]
)
def test_the_published_samples_give_the_counts_of_a_plain_reading(reference, year, reviews, products):
    folder = reference / "data/amazon-samples" / year
    (meta,) = folder.glob("meta_*")
    (written,) = set(folder.iterdir()) - {meta}
    id, rating, text = FIELDS[year]
    parse = ast.literal_eval if year == "2014" else json.loads
    listed = [parse(line) for line in gzip.decompress(meta.read_bytes()).decode().splitlines()]
    rows = [json.loads(line) for line in gzip.decompress(written.read_bytes()).splitlines()]

    lengths = [(row[id], len(words(row.get("description")))) for row in listed]
    described = [id for id, length in lengths if 5 <= length <= 2000]
    with_text = [row for row in rows if (row.get(text) or "").strip()]
    joined = [row for row in with_text if row[id] in described]
    fitting = [row for row in joined if 10 <= len(words(row[text])) <= 100]
    distinct = {re.sub(r"\d+", "0", "".join(words(row[text])).lower()) for row in fitting}
    assert distinct

    kept = kept_from(
        written, meta, min_english=0, min_review_words=10, min_description_words=5, max_description_words=2000
    )
    expected = {
        "read": reviews,
        "no review text": reviews - len(with_text),
        "product not listed": sum(row[id] not in dict(lengths) for row in with_text),
        "under 10 words": sum(len(words(row[text])) < 10 for row in joined),
        "over 100 words": sum(len(words(row[text])) > 100 for row in joined),
        "same text as another review": len(fitting) - len(distinct),
        "kept": len(distinct),
    }
    assert {step: counts(kept, "reviews").get(step, 0) for step in expected} == expected
    expected = {
        "read": products,
        "no description text": sum(length == 0 for _, length in lengths),
        "under 5 words": sum(0 < length < 5 for _, length in lengths),
        "id listed more than once": len(described) - len(set(described)),
    }
    assert {step: counts(kept, "products").get(step, 0) for step in expected} == expected
    assert all(row[rating] in (1, 2, 3, 4, 5) for row in rows)
    assert not any(re.search(r"</\w+>|<br|&#?\w+;", item.description) for item in kept.products.values())
