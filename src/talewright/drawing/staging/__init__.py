"""Staging: the rules that turn a story's text into a scene for each page. Start at `pipeline.stage_story`.

1. `planning.py` lists each page's figures, as `specs.FigureSpec`s with no position. It calls `casting.py`
   (who), `setting.py` (where and when), `props.py` (things), `action.py` (poses) and `feelings.py` (faces).
2. `scenes.py` makes a scene of them: `clusters.py` joins the figures that touch, `layout.py` positions the
   clusters, and `alt_text.py` describes the result."""
