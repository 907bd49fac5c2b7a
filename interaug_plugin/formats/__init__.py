"""One module for each file format, to and from three validated array types."""
