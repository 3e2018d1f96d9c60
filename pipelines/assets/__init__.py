"""Assets are thin: each calls a service and reports counts. Data moves through Postgres."""
