import pytest

from nlgbench import BenchError, Input, Task


class Grouped(Task):
    name, metrics, primary = "grouped", ("bleu",), "bleu"

    def cluster(self, input):
        return input.id[0]


def test_a_dataset_s_choices_change_its_own_copy_of_the_task_alone():
    task = Grouped()
    chosen = task.configured({"metrics": ["chrf"], "primary": "chrf", "tokeniser": "zh"})
    assert (type(chosen), chosen.primary, chosen.tokeniser) == (Grouped, "chrf", "zh")
    assert (task.primary, task.tokeniser) == ("bleu", None)
    with pytest.raises(BenchError, match='Did you mean "tokeniser"'):
        task.configured({"tokenizer": "zh"})


def test_the_swap_spreads_another_cluster_s_inputs_over_the_items_in_any_order():
    inputs = [Input(id, id, {}) for id in ("a1", "a2", "a3", "b1", "b2")]
    swapped = Grouped().swap(inputs, 0)
    assert {input.id: input.text for input in swapped} == {"a1": "b1", "a2": "b2", "a3": "b1", "b1": "a1", "b2": "a2"}
    assert Grouped().swap(inputs[::-1], 0) == swapped[::-1]
