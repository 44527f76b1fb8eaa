"""DataFrame in, HoloViews out. No Panel."""
