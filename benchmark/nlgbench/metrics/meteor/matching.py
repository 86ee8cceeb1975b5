"""The candidate matches between an output and a reference, in the order in which METEOR lists them."""

import numpy as np
from numba import int64, njit

from nlgbench.api.compiled import compiled
from nlgbench.metrics.meteor.paraphrases import Paraphrases
from nlgbench.metrics.meteor.word_table import WordTable
from nlgbench.text.words import END, Numbers, Positions

EXACT, STEM, SYNONYM, REFERENCE_PHRASE, OUTPUT_PHRASE = range(5)
STAGES = 5
ANY_REACH = 1 << 40

# The columns of a candidate: where it starts and how many words it covers, on each side.
OUTPUT_AT, OUTPUT_WORDS, REFERENCE_AT, REFERENCE_WORDS, STAGE = range(5)
CANDIDATE_COLUMNS = 5

# The columns of a phrase found in an item. Equal phrases have one KIND, the row of the first of them, and that row
# holds the range of `links` that lists their paraphrases' kinds, and HEAD: its first row in the text being searched.
NODE, KIND, AT, WORDS, FIRST_LINK, LAST_LINK, HEAD, NEXT = range(8)
PHRASE_COLUMNS = 8


@compiled(nogil=True)
def find_phrases(
    tokens: Numbers, table: Paraphrases, phrases: Positions, first_phrase: Positions, links: Numbers, kinds: Numbers
) -> None:
    """List the table's phrases in an item's texts, each with those of its paraphrases that the item has too.

    `kinds` has a zero for each node of the trie, before and after.
    """
    table_word, last_word, first_child, first_target, targets = table
    found = text = start = 0
    for at in range(len(tokens)):
        node = words = 0
        while tokens[at + words] != END:
            word = table_word[tokens[at + words]]
            low, choices = first_child[node], first_child[node + 1] - first_child[node]
            while choices > 1:
                half = choices >> 1
                low += half * (last_word[low + half] <= word)
                choices -= half
            if not choices or last_word[low] != word:
                break
            node, words = low, words + 1
            if not kinds[node]:
                kinds[node] = found + 1
            phrases[found, NODE], phrases[found, KIND], phrases[found, HEAD] = node, kinds[node] - 1, -1
            phrases[found, AT], phrases[found, WORDS] = at - start, words
            found += 1
        if tokens[at] == END:
            text, start = text + 1, at + 1
            first_phrase[text] = found
    linked = 0
    for row in range(found):
        if phrases[row, KIND] == row:
            node, phrases[row, FIRST_LINK] = phrases[row, NODE], linked
            for entry in range(first_target[node], first_target[node + 1]):
                kind = kinds[targets[entry]]
                links[linked] = kind - 1
                linked += kind > 0
            phrases[row, LAST_LINK] = linked
    for row in range(found):
        kinds[phrases[row, NODE]] = 0


@compiled(nogil=True)
def match(
    tokens: Numbers,
    starts: Positions,
    systems: int,
    word_table: WordTable,
    marks: Numbers,
    phrases: Positions,
    first_phrase: Positions,
    links: Numbers,
    pairs: Positions,
    reach: int,
    candidates: Positions,
    first_candidate: Positions,
) -> int:
    """Write the candidates of this run of an item's pairs, which are numbered by system and then reference.

    Gives their number; past the end of `candidates`, they are only counted. `marks` has two zeros for each word,
    before and after. A word's or phrase's n-th occurrence is matched only from the other text's (n - reach)-th to
    its (n + reach)-th.
    """
    found, references = int64(0), len(starts) - 1 - systems  # a literal 0 would be compiled for separately
    for other in range(references + pairs[0] // references, references + pairs[-1] // references + 1):
        output = tokens[starts[other] : starts[other + 1] - 1]
        index, own = _index(output, word_table, marks), (other - references) * references - pairs[0]
        for number in range(max(own, 0), min(own + references, len(pairs))):
            text = number - own
            reference = tokens[starts[text] : starts[text + 1] - 1]
            identical = len(output) == len(reference)
            for at in range(len(output)):
                identical = identical and output[at] == reference[at]
            found = _match_words(output, reference, identical, word_table.stems, marks, index, reach, candidates, found)
            if not identical:
                found = _match_phrases(text, other, phrases, first_phrase, links, reach, candidates, found)
                found = _match_phrases(other, text, phrases, first_phrase, links, reach, candidates, found)
            first_candidate[number + 1] = found
        for row in range(len(index)):
            marks[index[row, 0]] = 0
    return found


@njit
def _index(output: Numbers, word_table: WordTable, heads: Numbers) -> Positions:
    """Linked lists of the output's positions, in order: one for each stem, and one for each word's synonyms.

    A row has its list's place in `heads`, a position, and the next row or 0.
    """
    _, stems, first_synonym, synonyms = word_table
    row = 1
    for word in output:
        row += 1 + first_synonym[word + 1] - first_synonym[word]
    rows = np.zeros((row, 3), np.int64)
    for i in range(len(output) - 1, -1, -1):
        word = output[i]
        for entry in range(first_synonym[word] - 1, first_synonym[word + 1]):
            head = stems[word] if entry < first_synonym[word] else len(stems) + synonyms[entry]
            row -= 1
            rows[row, 0], rows[row, 1], rows[row, 2] = head, i, heads[head]
            heads[head] = row
    return rows


@njit
def _match_words(
    output: Numbers,
    reference: Numbers,
    only_exact: bool,
    stems: Positions,
    heads: Numbers,
    index: Positions,
    reach: int,
    candidates: Positions,
    found: int,
) -> int:
    for j in range(len(reference)):
        word, earlier = reference[j], 0
        for before in range(j if reach < ANY_REACH else 0):
            earlier += reference[before] == word
        for stage in range(STEM if only_exact else SYNONYM + 1):
            row, occurrence = np.int64(heads[len(stems) + word if stage == SYNONYM else stems[word]]), 0
            while row:
                i, new = index[row, 1], min(found, len(candidates) - 1)
                candidates[new, OUTPUT_AT], candidates[new, OUTPUT_WORDS], candidates[new, STAGE] = i, 1, stage
                candidates[new, REFERENCE_AT], candidates[new, REFERENCE_WORDS] = j, 1
                fits = (output[i] == word) == (stage == EXACT)
                found += fits & (abs(occurrence - earlier) <= reach)
                row, occurrence = index[row, 2], occurrence + fits
    return found


@njit
def _match_phrases(
    source: int,
    target: int,
    phrases: Positions,
    first_phrase: Positions,
    links: Numbers,
    reach: int,
    candidates: Positions,
    found: int,
) -> int:
    """Add the paraphrases in text `target` of the phrases in text `source`."""
    for row in range(first_phrase[target + 1] - 1, first_phrase[target] - 1, -1):
        phrases[row, NEXT] = phrases[phrases[row, KIND], HEAD]
        phrases[phrases[row, KIND], HEAD] = row
    stage = REFERENCE_PHRASE if source < target else OUTPUT_PHRASE  # an item's references precede its outputs
    for row in range(first_phrase[source], first_phrase[source + 1]):
        kind, earlier = phrases[row, KIND], 0
        for before in range(first_phrase[source], row if reach < ANY_REACH else 0):
            earlier += phrases[before, KIND] == kind
        for link in range(phrases[kind, FIRST_LINK], phrases[kind, LAST_LINK]):
            other, occurrence = phrases[links[link], HEAD], 0
            while other >= 0:
                new, in_output, in_reference = min(found, len(candidates) - 1), max(row, other), min(row, other)
                candidates[new, OUTPUT_AT] = phrases[in_output, AT]
                candidates[new, OUTPUT_WORDS] = phrases[in_output, WORDS]
                candidates[new, REFERENCE_AT] = phrases[in_reference, AT]
                candidates[new, REFERENCE_WORDS] = phrases[in_reference, WORDS]
                candidates[new, STAGE] = stage
                found += abs(occurrence - earlier) <= reach
                other, occurrence = phrases[other, NEXT], occurrence + 1
    for row in range(first_phrase[target], first_phrase[target + 1]):
        phrases[phrases[row, KIND], HEAD] = -1
    return found
