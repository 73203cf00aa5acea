"""Photos in; captions, labels, boxes, masks and cut-outs out.

see.py       the `see` command
methods.py   which models can caption, classify and detect, and how each is loaded
vlm.py, detr.py, features.py   the pretrained defaults: SmolVLM, DETR, and image embeddings
few_shot.py  recognises a name from a few photos
labels.py    matches words to class labels, and describes detections in words
pictures.py, boxes.py, masks.py   the basic types and their geometry
cutout/      the `cutout` command
"""
