"""What a library says about itself, and how a call crosses into it."""
