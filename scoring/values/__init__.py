"""What texts say of a changing fact."""
