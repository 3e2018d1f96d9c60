description: >-
  Sales requests to a fictional digital agency, in Spanish. The cases, their labels and the two
  rule-based automations are all written by one model, so these figures only show how a trial reads.
workspace: $workspace  # whose budget pays for calls to a model
data: synthetic  # real requests need `data: real`, `authorisation` and `retention_days`

configurations:
  rules:
    python: rules.py:prepare
  first-match:
    python: rules.py:first_match
  # Needs OPENAI_API_KEY. For a local model: {provider: ollama, model: "qwen3:8b"}
  prompt:
    prompt_file: prompt.md
    model: {provider: openai, model: gpt-6-luna}
    write: upsert  # a repeated request replaces its record
