"""The `gpengine` command."""


def main() -> None:
    # A new fit process imports this package, and must lower its priority before NumPy loads.
    from gpengine_service.cli.commands import app

    app(prog_name="gpengine")
