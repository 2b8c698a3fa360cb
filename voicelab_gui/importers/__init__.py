"""Importers, which convert other tools' files. Each tool has one module or package here."""
