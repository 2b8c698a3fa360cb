"""What all the importers share."""
