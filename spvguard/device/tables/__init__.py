"""Generated from the Vulkan registry, and from the roadmap and Android profiles."""
