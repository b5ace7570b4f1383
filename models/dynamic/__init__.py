"""CA-DTD: hidden Markov models under constraints."""
