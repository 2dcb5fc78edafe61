"""Generated from the Vulkan registry and the roadmap profiles."""
