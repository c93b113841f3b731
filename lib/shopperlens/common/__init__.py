"""What everything else stands on: errors, saved files, devices, threads, text and style."""
