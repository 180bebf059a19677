"""Edit source and write test files, as text. Nothing here runs code."""
