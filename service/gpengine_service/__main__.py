from gpengine_service.cli import app

app(prog_name="gpengine")
