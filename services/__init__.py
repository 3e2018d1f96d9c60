"""What the product does. Assets, commands and routes are thin callers of these."""
