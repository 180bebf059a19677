"""Run examples or pytest on a version of the tree."""
