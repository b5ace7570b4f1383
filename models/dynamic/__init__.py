"""CA-DTD: hidden Markov models under constraints.

A fit passes through these files in turn:

- `timed`: the reports that go in, and the timelines that come out
- `tally`: the reports, added up by source, value and interval
- `layout`, `block` and `constraints`: each variable's steps and states, and what is forbidden
- `cadtd` (the paper's) or `weighted_cadtd` (the default): the rounds, on `cadtd_base`
- `hmm` (the paper's), `news` (for posts) or `jumps` (for tables): the hidden Markov model
- `estimates`: each block's values, by the recursions in `chain` and `decoding`
"""
