"""What the methods that find things in pictures have in common."""
