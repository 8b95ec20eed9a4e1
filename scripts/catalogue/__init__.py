"""Generates the catalogue of builds in src/software/catalogue. docs/catalogue.md tells how."""
