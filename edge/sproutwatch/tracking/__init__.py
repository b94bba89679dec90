"""Following dishes and seeds from frame to frame. It sees neither pixels nor the store."""
