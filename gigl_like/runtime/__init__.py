"""What a run needs from the machine: processes, ranks, the terminal, trackers and atomic files."""
