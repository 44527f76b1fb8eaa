"""A package per producer of profiles. `loading.load` is the way in."""
