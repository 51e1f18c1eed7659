"""Running jobs away from the server, in its own processes or on other machines."""

# Nothing is imported here: a new worker process loads this before it has lowered its priority.
