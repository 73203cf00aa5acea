"""Pictures in; masks and cut-outs out."""
