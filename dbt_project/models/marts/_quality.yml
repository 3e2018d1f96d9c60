models:
  - name: fct_quality_samples
    description: One row per sampled conversation, agent and day, graded or not.
    config:
      meta: {follows: conversation, feeds_days: true, empty_without: quality_draws}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key, agent, local_date]}]
    columns:
      - &conversation_key {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - &conversation_id {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - {name: local_date, data_type: date, description: The sampled day.}
      - {name: status, data_type: text, description: "graded, waiting, skipped or failed."}
      - {name: reason, data_type: text, description: Why it is not graded. Null when it is.}
      - {name: is_stale, data_type: boolean, description: More was said that day after it was graded.}

  - name: fct_quality_results
    description: One row per graded conversation, agent and sampled day. It holds no transcript text.
    config:
      meta: {follows: conversation, feeds_days: true, empty_without: quality_draws}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key, agent, local_date]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: local_date, data_type: date, description: The sampled day.}
      - {name: score, data_type: double precision, description: "Passes / applicable checks, from 0 to 100."}
      - {name: answered, data_type: text, description: "The visitor got a reply to their question: pass or fail."}
      - {name: grounded, data_type: text, description: "Claims trace to the instructions or a tool result: pass, fail, or not_applicable where those were not recorded."}
      - {name: handoff, data_type: text, description: "A person was brought in: pass, fail, or not_applicable where none was needed."}
      - {name: tone, data_type: text, description: "The manner and business rules were kept: pass or fail."}
      - {name: is_flagged, data_type: boolean, description: It failed a check.}
      - {name: reason, data_type: text, description: "A title for the failure, in the judge's words."}
      - {name: what_happened, data_type: text, description: The judge's account of it.}
      - {name: should_have, data_type: text, description: What the agent should have done.}
      - {name: wrong_message_number, data_type: integer, description: The message where it went wrong.}
      - {name: agent_version, data_type: integer, description: The published version that was used.}
      - {name: model, data_type: text, description: The judge's model.}
      - {name: is_truncated, data_type: boolean, description: The transcript was shortened to fit the judge.}
      - {name: graded_at, data_type: timestamptz, description: When the result was stored.}

  - name: agg_quality_daily
    description: One row per agent and graded local day.
    config:
      meta: {follows: agent, empty_without: quality_draws}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date]}]
    columns:
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The sampled day.}
      - {name: conversations, data_type: integer, description: Conversations graded.}
      - {name: flagged, data_type: integer, description: Those that failed a check.}
      - {name: answered_passes, data_type: integer, description: Those that passed answered.}
      - {name: answered_applicable, data_type: integer, description: Those to which answered applied.}
      - {name: grounded_passes, data_type: integer, description: Those that passed grounded.}
      - {name: grounded_applicable, data_type: integer, description: Those to which grounded applied.}
      - {name: handoff_passes, data_type: integer, description: Those that passed handoff.}
      - {name: handoff_applicable, data_type: integer, description: Those to which handoff applied.}
      - {name: tone_passes, data_type: integer, description: Those that passed tone.}
      - {name: tone_applicable, data_type: integer, description: Those to which tone applied.}
      - {name: score_sum, data_type: double precision, description: The sum of their scores.}
      - {name: score, data_type: double precision, description: score_sum / conversations.}
      - {name: sampled, data_type: integer, description: "Conversations sampled, graded or not."}
      - {name: score_7d, data_type: double precision, description: The plain mean of the graded days among this one and the six before.}
      - {name: graded_days_7d, data_type: integer, description: How many such days there are.}
      - {name: score_rounded, data_type: integer, description: "score, rounded half up."}
      - {name: band, data_type: text, description: "Of score_rounded: green from 85, amber from 70, else red."}
      - {name: score_7d_rounded, data_type: integer, description: "score_7d, rounded half up."}
      - {name: band_7d, data_type: text, description: The band of score_7d_rounded.}
      - {name: flagged_share, data_type: double precision, description: "flagged / conversations, from 0 to 1."}
      - {name: flagged_share_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: flagged_share_high, data_type: double precision, description: "The upper end."}
      - {name: answered_rate, data_type: double precision, description: "answered_passes / answered_applicable, from 0 to 1."}
      - {name: answered_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: answered_rate_high, data_type: double precision, description: "The upper end."}
      - {name: grounded_rate, data_type: double precision, description: "grounded_passes / grounded_applicable, from 0 to 1."}
      - {name: grounded_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: grounded_rate_high, data_type: double precision, description: "The upper end."}
      - {name: handoff_rate, data_type: double precision, description: "handoff_passes / handoff_applicable, from 0 to 1."}
      - {name: handoff_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: handoff_rate_high, data_type: double precision, description: "The upper end."}
      - {name: tone_rate, data_type: double precision, description: "tone_passes / tone_applicable, from 0 to 1."}
      - {name: tone_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: tone_rate_high, data_type: double precision, description: "The upper end."}

unit_tests:
  - name: bands_round_half_up
    model: agg_quality_daily
    overrides: &everything {macros: {in_batch: "true"}}
    given:
      - input: ref('fct_quality_results')
        format: csv
        rows: |
          agent,local_date,score
          a,2027-01-01,69.49
          b,2027-01-01,69.5
          c,2027-01-01,84.49
          d,2027-01-01,84.5
          e,2027-01-01,84.49999999999999
      - {input: ref('fct_quality_samples'), rows: []}
    expect:
      rows:
        - {agent: a, score_rounded: 69, band: red, band_7d: red}
        - {agent: b, score_rounded: 70, band: amber, band_7d: amber}
        - {agent: c, score_rounded: 84, band: amber, band_7d: amber}
        - {agent: d, score_rounded: 85, band: green, band_7d: green}
        - {agent: e, score_rounded: 85, band: green, band_7d: green}

  - name: the_week_is_the_plain_mean_of_its_graded_days
    model: agg_quality_daily
    overrides: *everything
    given:
      - input: ref('fct_quality_results')
        format: csv
        rows: |
          workspace,agent,local_date,score,is_flagged,handoff
          w,a,2027-01-01,100,false,pass
          w,a,2027-01-01,100,false,not_applicable
          w,a,2027-01-01,25,true,fail
          w,a,2027-01-04,50,true,fail
          w,a,2027-01-07,100,false,pass
          w,a,2027-01-08,0,true,fail
      - input: ref('fct_quality_samples')
        rows: [{workspace: w, agent: a, local_date: 2027-01-04}, {workspace: w, agent: a, local_date: 2027-01-04}]
    expect:
      format: csv
      rows: |
        local_date,conversations,sampled,flagged,handoff_passes,handoff_applicable,score,score_7d,graded_days_7d
        2027-01-01,3,,1,1,2,75,75,1
        2027-01-04,1,2,1,0,1,50,62.5,2
        2027-01-07,1,,0,1,1,100,75,3
        2027-01-08,1,,1,0,1,0,50,3
