"""The rules of a trial: how well an automation prepares a record from a request."""
