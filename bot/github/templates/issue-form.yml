name: Function
description: Describe a Python function. A maintainer's label has Stubwright write and test it.
body:
  - type: input
    id: name
    attributes:
      label: Function name
      placeholder: total_minutes
    validations:
      required: true
  - type: textarea
    id: description
    attributes:
      label: What should it do?
      description: Say what it takes and returns, and what happens with empty or wrong input.
    validations:
      required: true
  - type: textarea
    id: signature
    attributes:
      label: Signature
      placeholder: "def total_minutes(seconds: list[int]) -> int:"
      render: python
  - type: textarea
    id: examples
    attributes:
      label: Examples
      description: One a line. The code must pass them all, and they become its tests.
      placeholder: |
        total_minutes([60, 120]) == 3
        total_minutes([-1]) raises ValueError
      render: text
  - type: input
    id: file
    attributes:
      label: Target file
      description: Leave this empty to have one chosen.
      placeholder: src/playlist/length.py
