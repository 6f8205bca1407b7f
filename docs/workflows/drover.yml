# Takes each issue that is labelled "drover" to a merged pull request.
name: drover

on:
  issues:
    types: [labeled]

# The job's own token is not used, since what it pushes would start no CI.
permissions: {}

jobs:
  work:
    if: github.event.label.name == 'drover'
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v5
        with:
          token: ${{ secrets.DROVER_GITHUB_TOKEN }}
          fetch-depth: 0
          # An agent can read the checkout's config.
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false

      - name: Install drover and the agent
        run: |
          go install github.com/drover-sh/drover/cmd/drover@latest
          npm install --global @anthropic-ai/claude-code

      - name: Work until the pull requests are merged
        env:
          GH_TOKEN: ${{ secrets.DROVER_GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        shell: bash
        run: |
          drover send --issues drover --land pr-merge --deadline 5h
          drover wait --tasks

      - name: Say what became of each task
        if: always()
        run: drover tasks
