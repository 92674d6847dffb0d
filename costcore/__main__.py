from costcore.cli import run

run()
