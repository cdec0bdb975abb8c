"""C and C++ header sets."""
