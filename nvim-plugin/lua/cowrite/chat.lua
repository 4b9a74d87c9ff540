-- The agent's panel, which is CodeCompanion's chat. That plugin is optional, and loaded on first use.

local config = require("cowrite.config")

local M = {}

---The buffer of the chat that was last opened with Cowrite as its agent.
---@type integer?
local last_buffer

---@return table
function M.adapter()
  return {
    name = "cowrite",
    formatted_name = "Cowrite",
    type = "acp",
    roles = { llm = "assistant", user = "user" },
    opts = { vision = true },
    commands = { default = { config.options.binary, "acp" } },
    defaults = { mcpServers = {}, timeout = 20000 },
    parameters = {
      protocolVersion = 1,
      -- By this name the agent knows not to use file writes that would replace unsaved typing.
      clientInfo = { name = "CodeCompanion.nvim", version = "1.0.0" },
      clientCapabilities = { fs = { readTextFile = true, writeTextFile = true } },
    },
    handlers = { form_messages = require("codecompanion.adapters.acp.helpers").form_messages },
  }
end

---@param message string
local function warn(message)
  vim.notify(message, vim.log.levels.WARN)
end

---@param buffer? integer
---@return table? chat If `buffer` is a chat with Cowrite.
local function chat_in(buffer)
  local plugin = package.loaded.codecompanion
  local chat = plugin and buffer and plugin.buf_get_chat(buffer)
  return chat and chat.adapter and chat.adapter.name == "cowrite" and chat or nil
end

---@return table?
local function current_chat()
  return chat_in(vim.api.nvim_get_current_buf()) or chat_in(last_buffer)
end

---@return table? chat
function M.new()
  local is_installed, plugin = pcall(require, "codecompanion")
  if not is_installed then
    return warn("Cowrite's chat needs the CodeCompanion plugin. See :help cowrite-chat.")
  end
  local missing = config.missing_binary()
  if missing then
    return warn(missing)
  end
  if not require("codecompanion.config").INFO_NS then
    plugin.setup({})
  end
  local adapters = require("codecompanion.config").adapters.acp
  adapters.cowrite = adapters.cowrite or M.adapter
  local chat = plugin.chat({ params = { adapter = "cowrite" } })
  last_buffer = chat and chat.bufnr
  return chat
end

---Puts the cursor in the chat, starting one if there is none.
---@return table? chat
function M.open()
  local chat = current_chat()
  if not chat then
    return M.new()
  end
  if not chat.ui:is_visible() then
    chat.ui:open()
  end
  vim.api.nvim_set_current_win(chat.ui.winnr)
  return chat
end

---@param chat? table
---@param action fun(chat: table)
local function when_connected(chat, action)
  local deadline = vim.uv.now() + 20000
  local function try()
    if vim.tbl_get(chat or {}, "acp_connection", "session_id") then
      action(chat --[[@as table]])
    elseif vim.uv.now() < deadline then
      vim.defer_fn(try, 50)
    else
      warn("Cowrite's agent did not start. Run `cowrite doctor` in a terminal.")
    end
  end
  if chat then
    try()
  end
end

---@param first integer
---@param last integer
---@return string
local function quote(first, last)
  local text = table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, false), "\n")
  local fence = "````"
  while text:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local lines = first == last and ("line %d"):format(first) or ("lines %d-%d"):format(first, last)
  local place = ("`%s`, %s"):format(vim.fn.expand("%:."), lines)
  return ("%s:\n\n%s%s\n%s\n%s\n"):format(place, fence, vim.bo.filetype, text, fence)
end

---Asks about lines of this buffer. Without a question, or during a turn, the user sends the message.
---@param first integer
---@param last integer
---@param question string
function M.ask(first, last, question)
  -- The question comes first, since a session is named after its first line.
  local content = (question == "" and "" or question .. "\n\n") .. quote(first, last)
  when_connected(M.open(), function(chat)
    -- CodeCompanion takes its welcome away when the user starts to type.
    vim.api.nvim_exec_autocmds("InsertEnter", { buffer = chat.bufnr })
    chat:add_buf_message({ role = "user", content = content })
    if question ~= "" and not chat.current_request then
      chat:submit()
    end
  end)
end

---@param name string One of CodeCompanion's slash commands.
---@param chat table
---@return table
local function slash_command(name, chat)
  local module = require("codecompanion.interactions.chat.slash_commands.builtin." .. name)
  return module.new({ Chat = chat, config = {} })
end

---@param category "model"|"mode"
function M.pick(category)
  when_connected(current_chat() or M.new(), function(chat)
    for _, option in ipairs(chat.acp_connection:get_config_options()) do
      if option.category == category then
        return slash_command("acp_session_options", chat):show_values(option)
      end
    end
    warn(("There is no %s to pick. Run `cowrite setup` in a terminal."):format(category))
  end)
end

---Picks an earlier session, and reopens it in a new chat.
function M.resume()
  when_connected(M.new(), function(chat)
    slash_command("resume", chat):execute()
  end)
end

---@param group integer
function M.setup(group)
  ---@param name string
  ---@param callback fun(buffer: integer, data: table)
  local function on(name, callback)
    vim.api.nvim_create_autocmd("User", {
      group = group,
      pattern = "CodeCompanion" .. name,
      callback = function(event)
        if event.data and chat_in(event.data.bufnr) then
          callback(event.data.bufnr, event.data)
        end
      end,
    })
  end
  on("ChatSubmitted", function(buffer)
    last_buffer = buffer
  end)
  -- The agent names changed files over the link. This covers a turn that had no link.
  on("ChatDone", function()
    require("cowrite.buffers").reload({})
  end)
  on("ToolApprovalRequested", function(buffer)
    last_buffer = buffer
    if config.options.notify_on_approval and buffer ~= vim.api.nvim_get_current_buf() then
      -- After CodeCompanion's own notice, and in its place on the command line.
      vim.schedule(function()
        vim.cmd.redraw()
        warn("Cowrite is waiting for your approval. :Cowrite takes you there.")
      end)
    end
  end)
end

return M
