"""Looks, sides and stretches of time, as plain values. Nothing here touches a file."""
