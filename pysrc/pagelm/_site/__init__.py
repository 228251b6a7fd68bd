"""Runs on the developer's machine: the command line, the server and the static build."""
