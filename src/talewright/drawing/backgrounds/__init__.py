"""The built-in places. `places.py` lists them all and paints one in any time of day and weather."""
