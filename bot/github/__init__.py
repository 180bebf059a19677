"""GitHub events in; commits, reviews and comments out."""
