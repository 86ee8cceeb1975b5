from pathlib import Path

import pytest

import nlgbench
from nlgbench.api.secrets import hidden_table, redacted

KEY = "0pen-sesame"
SETTINGS = """api_key: str = ""
    door: str = setting("", "Declared so.", secret=True)
    fallback_password: str = os.environ["LAB_PASSWORD"]
    workers: int"""


def test_a_secret_reaches_the_plugin_and_nothing_that_is_printed_or_stored(lab, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("LAB_PASSWORD", f"{KEY}3")
    monkeypatch.setenv("NLGBENCH_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
    seen = "called(' '.join(v[-1] for v in (config.api_key, config.door, config.fallback_password)))"
    path = lab.system(
        "mine",
        train=f"print(config); sys.stdout.writelines([config.door]); "
        f"progress.note(api_key=config.api_key); {seen}; assert config.rate, config",
    )
    path.write_text(path.read_text().replace("workers: int", SETTINGS))
    lab.configure(f'[systems.mine]\ndoor = "{KEY}2"')
    commands = [
        ["run", "mine", "--set", f"api_key={KEY}1"],
        ["run", "mine", "--set", f"api-key={KEY}4"],
        ["run", "mine", "--set", f"api_key={KEY}1", "--set", "rate=0"],
        ["list", "mine"],
    ]
    results = [lab.bench(*words) for words in commands]
    assert [result.returncode for result in results] == [0, 0, 1, 0]
    assert [call for call in lab.calls() if call[-1].isdigit()] == ["mine 1 2 3"] * 2, "a new key must not retrain"
    assert "door='HIDDEN'" in results[2].stderr
    assert not any(KEY in result.stdout + result.stderr for result in results)
    files = [*lab.snapshot().items(), *((p, p.read_bytes()) for p in Path(cache).rglob("*") if p.is_file())]
    assert [path for path, content in files if KEY.encode() in content] == []


@pytest.mark.parametrize(
    ("name", "value", "stored"),
    [
        ("pw", "hunter2", "HIDDEN"),
        ("HF_TOKEN", "x", "HIDDEN"),
        ("anything", "sk-proj-A1b2C3d4E5f6G7h8I9", "HIDDEN"),
        ("url", "https://me:hunter2@example.org/v1?key=0123456789", "https://HIDDEN@example.org/v1?key=HIDDEN"),
        *((name, value, value) for name, value in [("key_dim", 128), ("eos_token", "</s>"), ("sort_key", "id")]),
        *((name, value, value) for name, value in [("revision", "5a1f" * 10), ("model", "hf_Llama-3-8B-instruct-v2")]),
    ],
)
def test_the_usual_names_and_shapes_of_secrets_are_hidden_and_no_others(name, value, stored):
    assert hidden_table({name: value}) == {name: stored}


def test_a_setting_that_is_only_called_key_is_hidden_but_still_decides_what_is_reused(lab):
    path = lab.system("mine", generate="return [i.text.upper() + config.key for i in inputs]")
    path.write_text(path.read_text().replace("workers: int", "key: str = ''\n    workers: int"))
    for key, score in [(" !", 100), (KEY, 0)]:
        nlgbench.run("mine", settings={"key": key})
        assert (lab.score("mine"), lab.note("mine")) == (score, "key=HIDDEN")


def test_the_password_in_an_address_is_hidden_where_it_is_quoted_alone():
    assert redacted("401 for me:pw12345, pw12345", ["https://me:pw12345@example.org"]) == "401 for HIDDEN, HIDDEN"


def test_a_tasks_secret_option_is_not_stored_published_or_shown_as_a_default(empty_lab):
    task = empty_lab.folder / "task.py"
    options = f"""door: str = option("{KEY}0", "Declared so.", secret=True)
    password: str = ""
    key: str = ""
    size: int"""
    task.write_text(task.read_text().replace("size: int", options))
    dataset = nlgbench.prepare("shout", door=f"{KEY}1", password=f"{KEY}2", key="id", quiet=True)
    assert dataset.command == "bench prepare shout --door HIDDEN --password HIDDEN --key id --name shout"
    manual = empty_lab.bench("prepare", "shout", "--help").stdout
    assert "--door" in manual and KEY not in manual


def test_a_secret_inside_a_noted_table_is_hidden():
    facts = {"client": {"api_key": KEY, "retries": 3, 7: "days"}}
    assert hidden_table(facts) == {"client": {"api_key": "HIDDEN", "retries": 3, 7: "days"}}
