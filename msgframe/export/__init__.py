"""Conversations and result tables as files."""
