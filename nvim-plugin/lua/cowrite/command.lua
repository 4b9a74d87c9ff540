-- `:Cowrite` and its subcommands.

local chat = require("cowrite.chat")
local quickfix = require("cowrite.quickfix")

local M = {}

---@type table<string, fun(call: vim.api.keyset.create_user_command.command_args)>
local SUBCOMMANDS = {
  chat = chat.open,
  new = chat.new,
  resume = chat.resume,
  ask = function(call)
    chat.ask(call.line1, call.line2, vim.trim(call.args:sub(#"ask" + 1)))
  end,
  model = function()
    chat.pick("model")
  end,
  mode = function()
    chat.pick("mode")
  end,
  callers = function()
    quickfix.at_cursor("callers")
  end,
  impact = function()
    quickfix.at_cursor("impact")
  end,
}

---@param prefix string
---@return string[]
local function names(prefix)
  return vim.fn.sort(vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, vim.tbl_keys(SUBCOMMANDS)))
end

function M.setup()
  vim.api.nvim_create_user_command("Cowrite", function(call)
    local name = call.fargs[1] or (call.range > 0 and "ask" or "chat")
    if not SUBCOMMANDS[name] then
      local message = ("There is no :Cowrite %s. Use one of: %s."):format(
        name,
        table.concat(names(""), ", ")
      )
      return vim.notify(message, vim.log.levels.WARN)
    end
    SUBCOMMANDS[name](call)
  end, {
    desc = "Chat with Cowrite, or ask its code graph",
    nargs = "*",
    range = true,
    complete = function(prefix, line)
      return line:find("Cowrite%s+%S+%s") and {} or names(prefix)
    end,
  })
end

return M
