# Written by `bench publish --workflow`, and yours to edit.
# Set the repository's variable NLGBENCH to what pip should install, such as git+https://HOST/OWNER/nlgbench@COMMIT.
name: Leaderboard

on:
  pull_request:
  push:

permissions: {}

# Every command runs outside the clone, so that no bench.toml or Python file in it is ever loaded.
defaults:
  run:
    working-directory: /tmp

env:
  NLGBENCH: ${{ vars.NLGBENCH }}
  FOLDER: <<folder>>

jobs:
  verify:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install nlgbench
        run: pip install "${NLGBENCH:?Set the repository variable NLGBENCH}"
      - name: Prepare the datasets
        run: |
<<prepare>>
      - name: Score the published outputs again
        run: bench verify "$GITHUB_WORKSPACE/$FOLDER"<<resamples>>

  pages:
    if: github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: leaderboard-pages
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install nlgbench
        run: pip install "${NLGBENCH:?Set the repository variable NLGBENCH}"
      - name: Draw the pages from the rows
        run: bench publish "$GITHUB_WORKSPACE/$FOLDER"<<resamples>>
      - name: Commit them
        run: |
          cd "$GITHUB_WORKSPACE"
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git add -- "$FOLDER"
          if ! git diff --cached --quiet; then
            git commit --message "Rebuild the leaderboard's pages"
            git push
          fi
