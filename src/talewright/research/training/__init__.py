"""Training: a `Learner` fits a method within a `Run`, and hands each `Objective` to `train_loop`."""
