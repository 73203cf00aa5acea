"""From events to scenes, and from scenes to SVG."""
