"""Code that connectors share: HTTP, WebSockets, rooms, connection errors and agent reports."""
