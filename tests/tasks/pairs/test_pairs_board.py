import pytest
import sacrebleu

import nlgbench


def test_a_board_is_scored_by_the_metrics_case_and_tokeniser_that_the_dataset_chose(tmp_path):
    rows = [(f"On day {n} the «Old Mill» is shut", f"On day {n} the « old mill » is shut") for n in range(60)]
    (tmp_path / "all.tsv").write_text("\n".join(map("\t".join, [("input", "reference"), *rows])), encoding="utf-8")
    where = {"workspace": tmp_path / "runs", "quiet": True}
    options = {"metrics": "chrf,bleu", "case": "keep", "tokeniser": "intl"}
    test = nlgbench.prepare("pairs", train=tmp_path / "all.tsv", **options, **where).examples("test")
    nlgbench.run(["copy"], **where)

    [results] = nlgbench.leaderboard(workspace=where["workspace"])
    [board] = [board for board in results.boards if board.test_set == "test"]
    outputs, references = [each.input.text for each in test], [[each.references[0] for each in test]]
    assert board.primary == "chrf"
    assert board.systems["copy"]["bleu"].score == pytest.approx(
        sacrebleu.corpus_bleu(outputs, references, tokenize="intl").score
    )
