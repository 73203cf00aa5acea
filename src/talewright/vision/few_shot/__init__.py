"""Learning new names from a few pictures: the tasks, and the methods that need no language model."""
