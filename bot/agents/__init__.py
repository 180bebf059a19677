"""The roles that talk to the model: one a file, with its prompt beside it."""
