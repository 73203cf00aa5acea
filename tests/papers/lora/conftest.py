from training_fixtures import no_garbage_collection, stories, writers  # noqa: F401
