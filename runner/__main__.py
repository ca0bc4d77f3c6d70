"""`python -m runner` is the `campaign` command."""

from runner.cli import main

if __name__ == "__main__":
    main(prog_name="campaign")
