"""Text to numbers: tokens, copies, claims, attitude, uncertainty and values."""
