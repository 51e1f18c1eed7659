"""Running jobs away from the server's process. A job is only an id; the store holds the rest."""
