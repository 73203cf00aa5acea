"""The studio: a local web page over the library. It has no story logic, and its routes are internal."""
