"""What texts say of a changing fact.

`passages` gives each token one of the `roles`, from the languages' `word_tables`. `numbers` and
`counts` find figures by patterns over those roles, and `phrases` finds a variable's own words.
`extraction` joins them into a value that a text asserts or denies. `coherence` judges whether it
is about this event, and `weighing` what it weighs. `proposals` suggests variables to follow.
"""
