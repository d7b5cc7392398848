"""Helping a person to decide: what to label next, what to review first, and why."""
