"""From files and frames to tables with a header. Nothing here knows what a column means."""
