"""How much history do replies need? A judge model says, for a sample of logged turns."""
