"""R-CNN (Girshick et al. 2014): propose regions, describe each by a network, and judge it by SVMs."""
