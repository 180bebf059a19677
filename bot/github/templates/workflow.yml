name: Stubwright

on:
  issues:
    types: [labeled]
  pull_request:
    types: [labeled, synchronize, reopened]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  stubwright:
    name: Stubwright
    # This only saves runner time: the action itself checks who is asking.
    if: >-
      github.event.label.name == 'stubwright'
      || (github.event_name == 'pull_request' && github.event.action != 'labeled'
          && contains(github.event.pull_request.labels.*.name, 'stubwright'))
      || (contains(github.event.comment.body || github.event.review.body, '/stubwright')
          && !startsWith(github.event.comment.body || github.event.review.body, '<!-- stubwright:'))
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # to commit
      issues: write # to comment on an issue
      pull-requests: write # to open, review and comment on a pull request
    concurrency:
      group: stubwright-${{ github.event.issue.number || github.event.pull_request.number }}
      cancel-in-progress: false
      queue: max # or a later event would take the place of a label that is waiting
    steps:
      - uses: OWNER/stubwright@v1 # OWNER is the account that hosts your copy of Stubwright
