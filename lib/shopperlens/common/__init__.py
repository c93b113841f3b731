"""What both halves of the study stand on: errors, saved files, devices and notebooks."""
