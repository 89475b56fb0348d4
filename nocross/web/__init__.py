"""The browser client: its static files, and building and serving the site."""
