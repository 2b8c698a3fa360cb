"""The types of intent classifier. Each type has one module here."""
