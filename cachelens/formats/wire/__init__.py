"""Each provider's usage and request shapes, which all formats share."""
