"""The command line. Each command is the function of its name, in the module of its name.

A command imports the code that does its work only when it runs, so that `--help` is quick.
"""
