"""The tuned path for large text: blocks of bytes, a table of distinct strings, and a kernel per syntax."""
