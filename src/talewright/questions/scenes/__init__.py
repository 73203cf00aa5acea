"""Questions about a book's pictures, answered exactly from its scenes."""
