name: csv  # files in the run folder; nothing leaves the machine
