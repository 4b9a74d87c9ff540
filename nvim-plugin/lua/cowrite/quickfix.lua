-- Shows the graph's answers in the quickfix list.

local M = {}

---@alias cowrite.Question "callers"|"impact"
---@alias cowrite.CommandHandler fun(command: lsp.Command, context: table)

---@param title string
---@param items vim.quickfix.entry[]
local function show(title, items)
  if #items == 0 then
    return vim.notify(title)
  end
  vim.fn.setqflist({}, " ", { title = title, items = items })
  vim.cmd("botright copen " .. math.min(#items + 1, 10))
  vim.wo[0][0].wrap = false
end

---@param client vim.lsp.Client
---@param question cowrite.Question
---@param params lsp.TextDocumentPositionParams
local function ask(client, question, params)
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request("_cowrite/" .. question, params, function(err, answer)
    if err then
      return vim.notify("Cowrite: " .. err.message, vim.log.levels.WARN)
    end
    -- One at a time, because `locations_to_items` sorts, and the order here shows the distance.
    local items = vim.tbl_map(function(found)
      local item = vim.lsp.util.locations_to_items({ found.location }, client.offset_encoding)[1]
      item.end_lnum, item.end_col = nil, nil
      item.text = ("· "):rep(math.max(found.depth - 1, 0)) .. found.label
      return item
    end, answer.items)
    show(answer.title, items)
  end)
end

---@param question cowrite.Question
function M.at_cursor(question)
  local client = vim.lsp.get_clients({ name = "cowrite", bufnr = 0 })[1]
  if not client then
    local message =
      "Cowrite is not attached to this buffer. Open a file, or see :checkhealth cowrite."
    return vim.notify(message, vim.log.levels.WARN)
  end
  ask(client, question, vim.lsp.util.make_position_params(0, client.offset_encoding))
end

---@param question cowrite.Question
---@return cowrite.CommandHandler
function M.code_action(question)
  return function(command, context)
    local uri, position = unpack(command.arguments --[[@as any[] ]])
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    ask(client, question, { textDocument = { uri = uri }, position = position })
  end
end

---@type cowrite.CommandHandler
function M.follow_lens(command, context)
  local encoding = assert(vim.lsp.get_client_by_id(context.client_id)).offset_encoding
  local locations = command.arguments[3] --[[@as lsp.Location[] ]]
  local items = vim.lsp.util.locations_to_items(locations, encoding)
  for _, item in ipairs(items) do
    item.end_lnum, item.end_col = nil, nil
  end
  show(command.title, items)
end

return M
