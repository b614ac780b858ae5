"""Run the command line as ``python -m credibly``."""

from credibly.cli import main

if __name__ == "__main__":
    main()
