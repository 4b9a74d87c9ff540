-- The user's options. A bad one is reported and left at its default, so the rest still works.

---@class cowrite.Options
---@field binary? string The `cowrite` program: a name on `PATH`, or a path.
---@field lenses? boolean Draw reference counts above definitions.
---@field save_before_command? boolean Save the buffers that the agent edited before it runs a command.
---@field notify_on_approval? boolean Notify when an approval waits and the cursor is not in its chat.
---@field lsp? table<string, boolean> The language server's features, such as `{ hover = false }`.

local DEFAULTS = {
  binary = "cowrite",
  lenses = true,
  save_before_command = true,
  notify_on_approval = true,
  lsp = {},
}

local M = {
  options = vim.deepcopy(DEFAULTS),
  ---@type string[]
  faults = {},
}

---@param name string
---@param value any
---@return string?
local function fault_of(name, value)
  if DEFAULTS[name] == nil then
    return ("there is no option `%s`"):format(name)
  elseif type(value) ~= type(DEFAULTS[name]) then
    return ("`%s` must be a %s, not a %s"):format(name, type(DEFAULTS[name]), type(value))
  end
end

---@param options? cowrite.Options These win over `vim.g.cowrite`.
function M.set(options)
  M.options, M.faults = vim.deepcopy(DEFAULTS), {}
  for name, value in pairs(vim.tbl_extend("force", vim.g.cowrite or {}, options or {})) do
    local fault = fault_of(name, value)
    if fault then
      table.insert(M.faults, fault)
      vim.notify(("Cowrite: %s. See :help cowrite-options."):format(fault), vim.log.levels.WARN)
    else
      M.options[name] = value
    end
  end
  M.options.binary = vim.fs.normalize(M.options.binary, { expand_env = false })
end

---What to tell the user if the binary can't be run.
---@return string?
function M.missing_binary()
  if vim.fn.executable(M.options.binary) == 0 then
    local advice = "Run `cowrite setup nvim` in a terminal, or set the `binary` option."
    return ("Cowrite cannot run `%s`. %s"):format(M.options.binary, advice)
  end
end

return M
