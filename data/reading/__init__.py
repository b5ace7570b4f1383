"""Input files to the one schema of posts, or to any table. `posts` and `tables` are the way in."""
