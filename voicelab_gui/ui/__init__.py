"""The desktop interface. This is the only package that imports Qt."""
