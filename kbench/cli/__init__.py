"""The command line: arguments and wiring, a file a command."""
