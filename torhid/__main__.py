"""Run the command line as ``python -m torhid``."""

from torhid.cli import main

if __name__ == "__main__":
    main(prog_name="torhid")
