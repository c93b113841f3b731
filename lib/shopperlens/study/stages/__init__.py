"""Running a notebook as a stage: its settings, its stored fits, and its processes."""
