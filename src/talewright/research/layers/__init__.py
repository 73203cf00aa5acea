"""Parts of networks that several papers' models share."""
