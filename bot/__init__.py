"""Stubwright: issues and stubs in, tested Python code out."""
