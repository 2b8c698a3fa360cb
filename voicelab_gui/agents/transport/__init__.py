"""Code that connectors share, such as HTTP and WebSocket clients and connection errors."""
