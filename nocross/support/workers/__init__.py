"""Running independent jobs in this process, on local processes or on Ray."""
