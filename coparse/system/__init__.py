"""What any command needs of the machine: threads, devices, processes, files."""
