"""OverFeat (Sermanet et al. 2014): one network slides over a picture at many scales, and windows vote."""
