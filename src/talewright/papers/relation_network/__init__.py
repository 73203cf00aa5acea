"""Relation Networks (Santoro et al. 2017), and the paper's four tasks."""
