-- Each changed conversation's sentiment, and each of its live checks.
{{ current_grades(ref('stg_sentiment_scores')) }}
