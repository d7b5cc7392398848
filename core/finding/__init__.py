"""Finding, in every frame, the parts that a person has boxed in a few; see docs/regions.md."""
