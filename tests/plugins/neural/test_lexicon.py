from random import Random

from nlgbench_plugins.neural import UNKNOWN, Lexicon, detokenise, tokenise


def test_punctuation_is_cut_off_and_placeholders_are_not():
    tokens = tokenise("X-name's near X-near, at £20-25 (<num> stars).").replace("￭", "")
    assert tokens == "X-name 's near X-near , at £ 20-25 ( <num> stars ) ."


def test_a_word_keeps_its_combining_marks():
    assert tokenise("दिल्ली बड़ा है।") == "दिल्ली बड़ा है ￭।"


def test_any_text_survives_tokenising():
    random = Random(0)
    for _ in range(3000):
        text = "".join(random.choices("aéि1_-'’.<>￭£😀 \t\n", k=random.randint(0, 12)))
        assert detokenise(tokenise(text)) == " ".join(text.split())


def test_readable_sentences_come_back_from_a_saved_lexicon(tmp_path):
    texts = ["X-name is a café; it's rated 5/5!", 'They say "no" (twice).']
    Lexicon.learn(["name[X-name]"], texts, 30, tokenised=False).save(tmp_path)
    lexicon = Lexicon.load(tmp_path)
    assert [lexicon.text(lexicon.target_ids(text)) for text in texts] == texts


def test_a_review_that_spells_a_control_token_is_text():
    text = "<s> </s> <EOS> <unk> <pad> ca n't"
    lexicon = Lexicon.learn([""], [text] * 2, 100, tokenised=True)
    assert min(lexicon.target_ids(text)) > 3
    assert lexicon.text(lexicon.target_ids(text)) == text


def test_each_side_holds_only_what_training_showed_it_and_symbols_stay_whole():
    lexicon = Lexicon.learn(["mint mint", ["fast food"]], ["good good"], 100, tokenised=True)
    assert (len(lexicon.source), len(lexicon.target)) == (4 + 2, 4 + 1)
    assert lexicon.source_ids("mint good") == [4, UNKNOWN]
    assert lexicon.source_ids(["fast food", "fast"]) == [5, UNKNOWN]
