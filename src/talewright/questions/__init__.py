"""Questions about a story: answering the user's, and making a quiz.

asking.py is `ask`. scope.py finds the pages that a question names, pictures.py answers from a scene's
figures.py, and readers.py from the sentences that retrieval.py selects. quiz.py chooses among the questions
of comprehension.py and look_and_find.py.
"""
