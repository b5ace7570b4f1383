"""The second stage: copies, claims and each post's scores. `textwork` joins them."""
