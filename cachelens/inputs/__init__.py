"""Where bytes lie, and how records lie in them."""
