"""The icon, the style sheet and the drawn sample."""
