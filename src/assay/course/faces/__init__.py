"""Face detection, identification and verification."""
