"""The one decoder, and finding photos on disk."""
