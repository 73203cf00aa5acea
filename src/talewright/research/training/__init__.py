"""The one way to train: settings, a run and its folder, and the loop that every gradient stage calls."""
