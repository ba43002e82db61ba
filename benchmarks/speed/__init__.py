"""Every feature at three sizes, through each interface, beside the plain way of doing it."""
