"""Rules that run only for Vulkan targets."""
