"""OverFeat (Sermanet et al. 2014): one network slides over a picture at several scales, and its windows vote."""
