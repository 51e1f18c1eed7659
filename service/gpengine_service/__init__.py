"""The REST service. It has no public Python names: use HTTP and the `gpengine` command."""
