"""From drafts to cast, events, speakers and chains."""
