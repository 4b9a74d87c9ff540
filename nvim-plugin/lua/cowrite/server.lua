-- Runs `cowrite lsp` for every file, of any language: the agent sees unsaved text through it.

local buffers = require("cowrite.buffers")
local config = require("cowrite.config")

local M = {}

---@param buffer integer
---@param start fun(root?: string)
local function find_root(buffer, start)
  if buffers.is_file(buffer) then
    local folder = vim.fn.getcwd()
    local is_inside = vim.fs.relpath(folder, vim.api.nvim_buf_get_name(buffer))
    start(vim.fs.root(buffer, ".git") or is_inside and folder or nil)
  end
end

---Neovim 0.12 ignores a refresh while a buffer has a timer, and keeps the timer after it has fired.
---So a buffer that was ever edited would never follow changes in other files.
---@type lsp.Handler
local function refresh_lenses(...)
  for _, provider in pairs(vim.tbl_get(vim.lsp._capability, "all", "codelens", "active") or {}) do
    if provider.timer and provider.timer:is_closing() then
      provider.timer = nil
    end
  end
  return vim.lsp.handlers["workspace/codeLens/refresh"](...)
end

---@type table<string, lsp.Handler>
local HANDLERS = {
  ["workspace/codeLens/refresh"] = refresh_lenses,
  ["_cowrite/diagnostics"] = function(_, params)
    return require("cowrite.diagnostics").report(params)
  end,
  ["_cowrite/save"] = function(_, params)
    return { saved = config.options.save_before_command and buffers.save(params.uris) or {} }
  end,
  ["_cowrite/reload"] = function(_, params)
    buffers.reload(params.uris)
  end,
}

---@param group integer
function M.setup(group)
  local missing = config.missing_binary()
  if missing then
    return vim.notify(missing, vim.log.levels.WARN)
  end
  local quickfix = require("cowrite.quickfix")
  vim.lsp.config("cowrite", {
    cmd = { config.options.binary, "lsp" },
    root_dir = find_root,
    init_options = next(config.options.lsp) and config.options.lsp or nil,
    capabilities = {
      experimental = { cowrite = { diagnostics = true, save = true, reload = true } },
    },
    handlers = HANDLERS,
    commands = {
      ["editor.action.showReferences"] = quickfix.follow_lens,
      ["cowrite.showCallers"] = quickfix.code_action("callers"),
      ["cowrite.showImpact"] = quickfix.code_action("impact"),
    },
    on_attach = function(_, buffer)
      if config.options.lenses then
        vim.lsp.codelens.enable(true, { bufnr = buffer })
      end
    end,
  })
  vim.lsp.enable("cowrite")

  -- `vim.lsp.enable` waits for a file type, which some files never get.
  ---@param buffer integer
  local function attach_if_untyped(buffer)
    if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype == "" then
      find_root(buffer, function(root)
        local settings = vim.tbl_extend("force", vim.lsp.config.cowrite, {})
        settings.root_dir = root
        vim.lsp.start(settings, { bufnr = buffer })
      end)
    end
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
    group = group,
    callback = vim.schedule_wrap(function(event)
      if vim.lsp.is_enabled("cowrite") then
        attach_if_untyped(event.buf)
      end
    end),
  })
  vim.tbl_map(attach_if_untyped, buffers.loaded())
end

return M
