"""Pictures in; captions, labels, masks and cut-outs out."""
