from tidings.cli import main

main(prog_name="tidings")
