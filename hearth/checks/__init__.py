"""The one verdict that the command line, the API and the pages give. No Django."""
