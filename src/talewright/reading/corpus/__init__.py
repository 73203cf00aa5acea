"""Loading and reading many stories at once."""
