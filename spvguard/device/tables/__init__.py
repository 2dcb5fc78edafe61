"""Generated from the Vulkan registry, and from published profiles and device reports."""
