"""The command line. `app` declares the commands, and imports the rest only when one is run."""
