"""What only a browser shows. As a package, these tests share one Chromium, one tab and one server."""
