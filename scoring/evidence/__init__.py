"""How much a post counts: copies, echoes, groups, accounts, corrections and rivals."""
