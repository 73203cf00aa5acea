"""What to read next, and why.

loading.py and stories.py read a user's files into a library.py `Library`. graph.py links its books, facts
and readers, paths.py samples paths in that graph, and rankers.py scores books. reasons.py turns paths into
sentences, and recommender.py is the entry point.
"""
