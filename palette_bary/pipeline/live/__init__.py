"""For `tune`: the stages on demand, with what they gave kept for the next try."""
