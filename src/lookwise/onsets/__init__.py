"""When each stimulus came: from the sound, from the picture, or from a log."""
