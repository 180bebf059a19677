name: Stubwright
description: >-
  Turns a labelled issue, or the stubs of a pull request, into tested Python code with a small
  model on the runner's own CPU.
branding:
  icon: edit-3
  color: purple

# A default here would hide the value under [tool.stubwright], so only the token has one.
inputs:
  github-token:
    description: The token for commits, comments and pull requests.
    default: ${{ github.token }}
  model:
    description: >-
      `auto`, a catalogue name, a `.gguf` path, `owner/repo/file.gguf` or the URL of an
      OpenAI-compatible server.
  model-key:
    description: The key for that server, from a secret.
  strategy:
    description: >-
      The method that writes the code: `auto`, `direct`, `agentcoder`, `codecor`, `adacoder`,
      `guided`, `single-agent` or `planner-coder-critic`.
  critic-model:
    description: Another model for the critic of `planner-coder-critic`, in any form of `model`.
  critic-model-key:
    description: The key for the critic's server, if that is another one.
  time-limit:
    description: Seconds for one function.
  total-time-limit:
    description: Seconds for one run.
  push:
    description: The lowest verdict that is committed, `plausible` or `verified`; or `never`.
  label:
    description: The label that starts a run.
  setup:
    description: A shell command that installs the project's dependencies.
  python:
    description: The project's interpreter, as a version such as `3.12` or a path.
  env:
    description: Variables for the project's code and tests, one `NAME=value` a line. Not for secrets.
  seed:
    description: The seed for sampling.
  suite:
    description: >-
      Run this benchmark instead of handling the event: `builtin`, `repo`, `issues`, `humaneval`,
      `mbpp` or a JSONL file.
  shard:
    description: The part of `suite` that this job runs, as `I/N`.

outputs:
  verdict:
    description: The run's worst verdict, `verified`, `plausible` or `unsolved`.
  commit:
    description: The SHA of the commit that the run made, if any.
  pull-request:
    description: The number of the pull request that holds the work, if any.
  report:
    description: The report as JSON, in the form of `stubwright fill --json`.

runs:
  using: docker
  image: Dockerfile
