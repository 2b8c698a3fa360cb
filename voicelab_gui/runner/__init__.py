"""Plans and runs the calls of a suite, in this process, in child processes or on a cluster."""
