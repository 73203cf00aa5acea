"""From text to cast, events, speakers and narrative chains. Start at reader.py.

reader.py            the pipeline: `read`, `read_pages` and `analyse`
records.py           its result, `Reading`
document.py          the mutable words, sentences and entities that its steps annotate
syntax/              direct speech, names, dependency trees and clauses
characters/          name clustering, coreference, speaker attribution and the cast
events.py            clauses as (subject, verb, object, modifier) events
scenes.py            who and what is present in a sentence, and where
representations.py   events as tokens, for `read --events`
event_stories.py     whole stories as tokens, for the planning models
corpus/              many stories at once, from data sets or folders of drafts
lexicon.py, cues.py, inflection.py, difficulty.py   facts about English words
"""
