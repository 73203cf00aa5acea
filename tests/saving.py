from talewright.files.book_folder import BookFolder


def save_book(book, folder):
    """Save a book with no editions, in place of any that is there."""
    BookFolder(folder).claim(force=True).create(book, "test")
