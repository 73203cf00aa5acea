"""Event representations (Martin et al., AAAI 2018): predict the next event, then turn it into a sentence.

model.py      the two networks, event2event and event2sentence
config.py     the variants of the paper's table, settings, and the trainable methods
data.py       a story as input-output pairs
train.py      training both networks
baselines.py  `counts`, a Kneser-Ney model of the next event
eval.py       the jobs `next-event` and `realise`
inference.py  the planner and the realiser behind `suggest` and `tell --planner`

Events are extracted in reading/events.py, and numbered and generalised in reading/representations.py.
The LSTM is in research/layers/seq2seq.py.
"""
