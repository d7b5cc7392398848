"""From photo files to cached feature vectors."""
