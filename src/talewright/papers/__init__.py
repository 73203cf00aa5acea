"""A folder for each paper. Start at its model.py; its __init__.py lists the other files.

aesop/             AESOP: predicting a story's pictures and texts from each other
character/         Character-centric story generation
dialogbert/        DialogBERT: dialogue response generation, and sentence ordering
event2event/       Event representations: event2event and event2sentence
frozen/            Frozen: captions and VQA with a frozen language model
kprn/              KPRN: recommendation from paths in a knowledge graph
lora/              LoRA and prefix tuning
overfeat/          OverFeat: classification, localisation and detection
rcnn/              R-CNN: detection from region proposals
relation_network/  Relation Networks
story_cloze/       The Story Cloze test and its baselines
swin/              The Swin Transformer

Masks from contours has no network, and is `talewright.vision.masks`. Each has a page in docs/methods/.

A job is a task that `eval` scores, and a method is one way to do it. A learner trains, saves and loads a
method. Its settings are the keys of `--set`, and their `PAPER` holds the values of `--set preset=paper`.
"""
