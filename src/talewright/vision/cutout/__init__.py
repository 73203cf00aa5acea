"""Cuts a drawing on paper, or an object in a photo, out of its background, as an SVG.

api.py is the entry point. For a drawing, figure.py runs these steps:

paper.py       finds the sheet, and estimates its illumination
ruling.py      finds printed lines, so that they can be removed
ink.py         finds the drawing's marks
silhouette.py  joins them into a mask, with its holes

For an object, segmentation.py detects it and segments it. svg.py writes the result of either, and ops.py
holds the OpenCV helpers.
"""
