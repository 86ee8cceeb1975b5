"""Case, tokenisers, and references that are not English."""

import sys

import pytest
from sacrebleu import BLEU

import nlgbench
from nlgbench import BenchError, Inapplicable
from nlgbench.text.tokenising import fitting_tokeniser, tokenise

# A reference, an output that differs in a word, and a second item.
TEXTS = {
    "Chinese": ("今天河边有一个很大的集市。", "今天河边有一个很小的集市。", "请用 pip install numpy 安装这个库。"),
    "Japanese": (
        "今日は川のそばで大きな市場があります。",
        "今日は川のそばで小さな市場があります。",
        "昨日は雨でした。",
    ),
    "Thai": ("วันนี้มีตลาดใหญ่ริมแม่น้ำ", "วันนี้มีตลาดเล็กริมแม่น้ำ", "เมื่อวานฝนตกที่หมู่บ้าน"),
    "Russian": ("Сегодня у реки большой рынок", "Сегодня у реки большой праздник", "Вчера в деревне шёл дождь"),
    "Hindi": ("आज नदी के किनारे बड़ा बाज़ार है", "आज नदी के किनारे बड़ा मेला है", "कल गाँव में बारिश हुई"),
}
ENGLISH = [[f"The ferry number {n} leaves the north pier at dawn every day."] for n in range(12)]
GERMAN = [[f"Die Fähre Nummer {n} fährt täglich früh am nördlichen Steg ab."] for n in range(12)]


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("tokenised", [False, True])
@pytest.mark.parametrize("name", ["bleu", "rouge_l", "rouge1", "rouge2", "rouge_lsum", "chrf"])
def test_any_script_is_scored_by_its_parts(score, language, tokenised, name):
    reference, output, other = TEXTS[language]
    assert score(name, [reference, other], [[reference], [other]], tokenised) == pytest.approx(100)
    assert 60 < score(name, [output, other], [[reference], [other]], tokenised) < 99


@pytest.mark.parametrize(("language", "tokeniser"), [("Chinese", "zh"), ("Japanese", "char"), ("Thai", "char")])
def test_the_signature_and_a_note_name_the_tokeniser_that_was_chosen(build, score, language, tokeniser):
    reference, output, other = TEXTS[language]
    metric = build("bleu", [[reference], [other]])
    assert f"|tok:{tokeniser}|" in metric.signature
    assert language in metric.note and f"--tokeniser {tokeniser}" in metric.note
    assert fitting_tokeniser([reference, other]) == tokeniser
    expected = BLEU(tokenize=tokeniser).corpus_score([output, other], [[reference, other]]).score
    assert score("bleu", [output, other], [[reference], [other]]) == pytest.approx(expected)


def test_final_tokens_that_are_chinese_words_stay_whole(build):
    metric = build("bleu", [["今天 河边 有 集市 。"]], tokenised=True)
    assert "|tok:none|" in metric.signature and not metric.note


def test_a_named_tokeniser_is_obeyed_with_a_note_where_it_does_not_fit(build):
    references = [[text] for text in TEXTS["Chinese"]]
    metric = build("bleu", references, tokeniser="13a")
    assert "|tok:13a|" in metric.signature and "--tokeniser zh" in metric.note
    assert not build("bleu", references, tokeniser="zh").note


def test_a_few_chinese_items_among_english_ones_get_a_note(build):
    metric = build("bleu", [*ENGLISH, [TEXTS["Chinese"][0]]])
    assert "|tok:13a|" in metric.signature and "--tokeniser zh" in metric.note


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("name", ["meteor", "rouge1_stem"])
def test_an_english_metric_refuses_another_script(build, name, language):
    with pytest.raises(Inapplicable, match="English only"):
        build(name, [TEXTS[language]])


@pytest.mark.parametrize(("name", "words"), [("meteor", "English only"), ("rouge1", "--tokeniser intl")])
def test_a_metric_made_for_english_has_a_note_on_german(build, name, words):
    assert words in build(name, GERMAN).note
    assert not build(name, ENGLISH).note
    assert not build("bleu", GERMAN).note


@pytest.mark.parametrize("name", ["bleu", "rouge_l", "rouge1", "rouge1_stem", "chrf", "chrfpp"])
@pytest.mark.parametrize("tokenised", [False, True])
def test_the_case_is_kept_or_lowered_as_asked(score, name, tokenised):
    texts = ["The Ferry leaves at dawn"], [["the ferry leaves at dawn"]]
    assert score(name, *texts, tokenised, case="lower") == pytest.approx(100)
    assert score(name, *texts, tokenised, case="keep") < 90


@pytest.mark.parametrize(("choice", "meant"), [({"case": "kept"}, '"keep"'), ({"tokeniser": "int"}, '"intl"')])
def test_a_misspelt_choice_is_refused_with_the_right_one(build, choice, meant):
    with pytest.raises(BenchError, match=f"Did you mean {meant}") as raised:
        build("chrf", ENGLISH, **choice)
    assert not isinstance(raised.value, Inapplicable)


def test_a_tokeniser_that_is_not_installed_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "MeCab", None)
    monkeypatch.delitem(sys.modules, "sacrebleu.tokenizers.tokenizer_ja_mecab", raising=False)
    with pytest.raises(BenchError, match=r"pip install 'sacrebleu\[ja\]'"):
        tokenise(["今日"], "ja-mecab")


def test_13a_joins_a_word_that_is_broken_at_the_end_of_a_line():
    assert tokenise(["the north-\npier\nat 5-\n6"]) == ["the northpier at 56"]


def test_a_board_of_chinese_texts_names_its_tokens_and_why_meteor_is_missing():
    reference, _, other = TEXTS["Chinese"]
    board = nlgbench.score([reference, other], [reference, other])
    assert board.systems["output"]["bleu"].score == pytest.approx(100)
    assert [column.name for column in board.columns] == ["bleu", "nist", "rouge_l", "cider"]
    assert sum("--tokeniser zh" in note for note in board.notes) == 1
    assert sum("METEOR is for English only" in note for note in board.notes) == 1


def test_metrics_can_be_named_as_papers_spell_them():
    board = nlgbench.score(["a b"], ["a b"], metrics="ROUGE-1,rougeLsum,chrF++,TER")
    assert [column.name for column in board.columns] == ["rouge1", "rouge_lsum", "chrfpp", "ter"]


def test_rouge_lsum_has_a_note_where_no_reference_is_cut_into_lines(build):
    assert "one sentence" in build("rouge_lsum", ENGLISH).note
    assert not build("rouge_lsum", [["It left.\nIt came back."]]).note
