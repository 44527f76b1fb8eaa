"""A trace's lanes in colour: as bars for the dashboard's own canvas, and as a HoloViews chart."""
