vim.filetype.add({
  extension = { hlsl = "hlsl", hlsli = "hlsl", slang = "shaderslang", spvasm = "spvasm",
                mesh = "glsl", task = "glsl" },
})
vim.lsp.config("spvguard", {
  cmd = { "spvguard", "server" },
  filetypes = { "glsl", "hlsl", "shaderslang", "spvasm", "toml" },
  root_markers = { ".git", "spvguard.toml" },
})
vim.lsp.enable("spvguard")
