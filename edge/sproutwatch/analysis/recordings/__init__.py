"""Reading a folder of pictures as a time-lapse."""
