select conversation_key, criterion
from {{ ref('fct_criterion_results') }}
where {{ in_batch('conversation') }}
    and (
        points not between 0 and max_points
        or (points is not null) <> (outcome = 'scored')
        or (score is null) <> (outcome in ('unknown', 'unscored'))
        or (reliability <> 'no_data' and checked_citations = 0)
    )
