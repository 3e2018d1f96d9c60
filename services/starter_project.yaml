
# The model that grades. Its key comes from OPENAI_API_KEY or ANTHROPIC_API_KEY.
judge:
  provider: $provider  # openai, anthropic or ollama
  model: $model
  # base_url: http://localhost:8000/v1  # for any OpenAI-compatible server

workspaces:
  main:
    timezone: $timezone  # sets local dates, and the zone of times with no offset
    budget: {daily_usd: 10}
    agents:
      assistant:
        language: en  # of the judge's reasoning and summaries: en, es, pt, ...
        # instructions_file: assistant.md  # the agent's system prompt, if transcripts lack it
        evaluation:
          # After editing these, `baremo run --regrade` shows the new scores.
          criteria:
            - name: Resolved
              about: agent
              instructions: The visitor got what they asked for, or a clear next step.
            - name: Clarity
              about: agent
              type: score
              max: 5
              instructions: How easy the agent's replies are to understand and act on.
              rubric: 0 is confusing or off the point, 3 is clear with some effort, 5 is clear at once.
            - name: Ready to buy
              about: visitor
              instructions: The visitor shows that they intend to buy, book or sign up.
