#!/bin/bash
# Make made.tar.xz: project/ with a workspace of format 1, and the boards that nlgbench 0.1 printed from it.
#
#     make.sh CLONE      a clone at commit 284da41, installed in CLONE/.venv
#
# All the texts and ratings are made up. The archive keeps the files' times, which format 1 depends on.
set -eu
clone=$(realpath "$1") here=$(dirname "$(realpath "$0")") scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export PYTHONDONTWRITEBYTECODE=1
bench() { "$clone/.venv/bin/bench" "$@" > /dev/null; }
cp -r "$here/project" "$scratch" && cd "$scratch/project"

# Datasets that are prepared again after a run: with more training data, and with other test data.
for name in retrained retested; do
    bench prepare weather --name $name
    bench run forecaster --dataset $name
done
"$clone/.venv/bin/bench" leaderboard --dataset retrained --format json > retrained.json
bench prepare weather --name retrained --train 21
bench prepare weather --name retested --test 11

bench prepare weather --name towns
run() { bench run "$@" --dataset towns; }
run forecaster --seeds 3 --swap
run wordy listed
run limited --limit 5 --seeds 2
run untested --dev-only
run remote --set api_key=sk-EarlierMadeUpKey00001
run remote --set api_key=made_up_key_2
run unlucky --seeds 3 || true
run broken --set api_key=sk-RefusedMadeUpKey00003 || true
bench sweep forecaster opening "it is" "today it is" --dataset towns

sed 's/name="forecaster"/name="edited"/' forecaster.py > edited.py
run edited --plugin edited.py
sed -i 's/{1} in {0}/{1} near {0}/' edited.py

for number in {0..11}; do echo "it is wet in testton$number today"; done > outside.txt
bench submit outside.txt --dataset towns
{
    echo item,system,rater,naturalness
    for number in {0..11}; do
        echo "testton$number,forecaster,rater,$((1 + number % 3))"
        echo "testton$number,outside,rater,$((3 + number % 4))"
    done
} > ratings.csv
bench human import ratings.csv --dataset towns
"$clone/.venv/bin/bench" human export --ratings --dataset towns > ratings.csv
"$clone/.venv/bin/bench" leaderboard --dataset towns --format json > towns.json
"$clone/.venv/bin/bench" generate forecaster --dataset towns --text "Leeds wet" > generated.txt

grep -rlIF -e "$scratch" -e "$clone" . | xargs sed -i "s|$scratch||g; s|$clone|/nlgbench|g"
tar --create --xz --owner 0 --group 0 --numeric-owner --file "$here/made.tar.xz" -- *
