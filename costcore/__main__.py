from costcore.cli import main

main(prog_name="costcore")
