"""What connectors share: requests, sockets, rooms, named faults and reports."""
