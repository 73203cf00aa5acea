"""The pipelines: from a premise, a draft or photos to a book in a folder, and changes to a saved book."""
