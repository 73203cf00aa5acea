"""From a premise to a title and pages. Start at `methods.write_story`.

A `brief` is the user's request, and a `context` sends `prompts` to the engine for it. The default
method is `arc`: `selection` chooses an `outline` from the `library`, `people` finds who is in the premise,
`roles` casts them, and `edits` checks the telling. The others are in `drafting` (a whole story at once) and
`page_by_page`; `rewriting` does one page again. `ranking` chooses among drafts, and `cleanup` and `cast`
post-process their text.
"""
