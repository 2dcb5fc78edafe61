"""Built-in variables, as Vulkan defines them."""
