"""One folder per command: the sections that it shows, and what it alone works out."""
