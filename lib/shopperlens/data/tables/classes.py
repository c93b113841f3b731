"""The classes of an attribute."""

MAX_CLASSES = 100  # more are codes or names, and nobody could read a report on them
