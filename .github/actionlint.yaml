paths:
  bot/github/templates/workflow.yml:
    # GitHub has this key, and actionlint 1.7.12 does not. tests/github/test_init.py checks its value.
    ignore: ['^unexpected key "queue" for "concurrency" section']
