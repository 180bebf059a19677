"""Inputs, seeded faults, the choice of cases, and test files."""
