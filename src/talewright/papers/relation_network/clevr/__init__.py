"""CLEVR (Johnson et al. 2017), from states and from pixels."""
