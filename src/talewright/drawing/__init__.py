"""Pictures: from a story's text to scenes, and from scenes to SVG.

- `staging/` decides what each page shows and where; `illustrators.py` chooses it or a learned method.
- `render.py` draws a scene from `backgrounds/`, the `doll/`, the bundled `art.py` and the user's `assets.py`.
- `looks/` and `given_cast.py` turn descriptions of characters into looks that the doll can wear.
"""
