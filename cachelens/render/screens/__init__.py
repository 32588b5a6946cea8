"""One module per report, each with a function `show`."""
