"""Parse, call, show. `book` in a query is a key on the shelf."""
