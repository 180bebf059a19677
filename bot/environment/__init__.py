"""The project under test: a copy of its files, its layout, and an interpreter to run it."""
