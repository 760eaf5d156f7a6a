"""One module per command. Each parses arguments, calls the library and prints."""
