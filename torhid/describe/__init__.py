"""What a topic holds: its subtopics, its change over time, who drives it, and how its parts differ."""
