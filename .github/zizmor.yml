# Both exceptions are for the workflow that `stubwright init` writes.
rules:
  dangerous-triggers:
    # It has no checkout, and the action checks the commenter's access before it runs anything.
    ignore: [workflow.yml]
  unpinned-uses:
    config:
      policies:
        # A placeholder that the user replaces: there is no hash to give.
        OWNER/stubwright: ref-pin
