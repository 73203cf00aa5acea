"""From names, nouns and pronouns to the cast, and who of them speaks."""
