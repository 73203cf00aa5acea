"""Frozen (Tsimpoukelli et al. 2021): a picture becomes a few tokens for a fixed language model."""
