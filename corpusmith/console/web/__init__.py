"""The web server of `serve`, and its pages."""
