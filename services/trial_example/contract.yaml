# The fields are in schema.json. Baremo adds `request_id` and `review_status` to them.
essential: [email, company, service]
absent: null
contacts: [name, email, phone]
never_guessed: [budget_eur, consent, likelihood_to_buy]
match: {name: loose, company: loose, phone: phone}
may_abstain: {incomplete: poor_input, ambiguous: ambiguity}
must_refuse: [not_a_request]
