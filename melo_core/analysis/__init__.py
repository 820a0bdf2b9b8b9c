"""From structures to the data of results. Nothing here makes a sentence."""
