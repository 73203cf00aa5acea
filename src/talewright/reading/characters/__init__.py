"""Name clustering, coreference, speaker attribution and the choice of cast."""
