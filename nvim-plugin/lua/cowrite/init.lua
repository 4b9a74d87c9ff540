-- Cowrite for Neovim: `:help cowrite`. This module is the whole public API.

local M = {}

---Starts the language server and adds `:Cowrite`. A later call replaces the options.
---@param options? cowrite.Options
function M.setup(options)
  if vim.fn.has("nvim-0.12") == 0 then
    return vim.notify("Cowrite needs Neovim 0.12 or later.", vim.log.levels.ERROR)
  end
  require("cowrite.config").set(options)
  local group = vim.api.nvim_create_augroup("cowrite", {})
  for _, part in ipairs({ "buffers", "checkers", "server", "chat", "command" }) do
    require("cowrite." .. part).setup(group)
  end
  vim.g.loaded_cowrite = true
end

---The adapter for CodeCompanion's `adapters.acp` table.
---@return table
function M.adapter()
  return require("cowrite.chat").adapter()
end

return M
