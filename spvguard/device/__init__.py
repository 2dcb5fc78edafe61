"""What a Vulkan device has: registry tables and profiles."""
