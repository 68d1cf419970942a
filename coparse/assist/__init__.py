"""Assistants that make cheap supervision: cut out an object, find what moves, summarise a video."""
