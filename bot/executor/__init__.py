"""Run untrusted code, only ever in the sandbox."""
