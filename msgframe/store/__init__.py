"""Frames on disk, kept up to date."""

from msgframe.store.opening import open_store, store_among

__all__ = ["open_store", "store_among"]
