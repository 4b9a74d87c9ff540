-- Answers `_cowrite/diagnostics`. A file is `current` only when every server that checks it has
-- reported on its present text. The wait yields, so the user can go on typing.

local buffers = require("cowrite.buffers")
local checkers = require("cowrite.checkers")

local M = {}

local POLL_MS = 25

---@alias cowrite.State "current"|"stale"|"unknown"

---One request for diagnostics. Neovim makes its own only for buffers that are in a window.
---@class cowrite.Pull
---@field text string
---@field items? lsp.Diagnostic[]

---@class cowrite.File
---@field uri string
---@field buffer? integer
---@field pulls table<integer, cowrite.Pull> By client.

local function pause()
  local thread = coroutine.running()
  vim.defer_fn(function()
    assert(coroutine.resume(thread))
  end, POLL_MS)
  coroutine.yield()
end

---Asks `client` about the present text, once, and says whether it has answered.
---@param file cowrite.File
---@param client vim.lsp.Client
---@return boolean
local function pull(file, client)
  local text, last = checkers.fingerprint(file.buffer), file.pulls[client.id]
  if last and last.text == text then
    return last.items ~= nil
  end
  local request = { text = text }
  file.pulls[client.id] = request
  client:request("textDocument/diagnostic", {
    textDocument = { uri = vim.uri_from_bufnr(file.buffer) },
    identifier = vim.tbl_get(client.server_capabilities, "diagnosticProvider", "identifier"),
  }, function(_, report)
    request.items = report and report.items
  end, file.buffer)
  return false
end

---Forgets the requests that failed, or that Neovim cancelled for one of its own, so they are repeated.
---@param file cowrite.File
local function forget_failed_pulls(file)
  for id, request in pairs(file.pulls) do
    local client = vim.lsp.get_client_by_id(id)
    local is_pending = client
      and vim.iter(pairs(client.requests)):any(function(_, sent)
        return sent.type == "pending" and sent.method == "textDocument/diagnostic"
      end)
    if not request.items and not is_pending then
      file.pulls[id] = nil
    end
  end
end

---@param file cowrite.File
---@return cowrite.State
local function advance(file)
  local buffer = file.buffer
  if not buffer or not vim.api.nvim_buf_is_loaded(buffer) then
    return "unknown"
  end
  forget_failed_pulls(file)
  local clients = checkers.of(buffer)
  local state = #clients > 0 and "current" or "unknown"
  for _, client in ipairs(clients) do
    if checkers.answers(client, buffer) then
      state = pull(file, client) and state or "stale"
    elseif not checkers.has_reported(client, buffer) then
      state = "stale"
    end
  end
  return state
end

---What was just pulled, and all else that Neovim holds: linters' findings too.
---@param file cowrite.File
---@return lsp.Diagnostic[]
local function collect(file)
  if not file.buffer or not vim.api.nvim_buf_is_valid(file.buffer) then
    return {}
  end
  local found, superseded = {}, {}
  for id, request in pairs(file.pulls) do
    local client = vim.lsp.get_client_by_id(id)
    if client and request.items then
      vim.list_extend(found, request.items)
      table.insert(superseded, ("nvim.lsp.%s.%d."):format(client.name, id))
    end
  end
  local held = vim.tbl_filter(function(diagnostic)
    local source = vim.diagnostic.get_namespace(diagnostic.namespace).name
    return not vim.startswith(source, "nvim.lsp.cowrite.")
      and not vim.iter(superseded):any(function(prefix)
        return vim.startswith(source, prefix)
      end)
  end, vim.diagnostic.get(file.buffer))
  -- A server may publish what it also answers.
  return vim.list.unique(vim.list_extend(found, vim.lsp.diagnostic.from(held)), function(it)
    return ("%d:%d:%s"):format(it.range.start.line, it.range.start.character, it.message)
  end)
end

---@param uris? string[]
---@return cowrite.File[]
local function files_of(uris)
  if uris then
    return vim.tbl_map(function(uri)
      return { uri = uri, buffer = buffers.open(uri), pulls = {} }
    end, uris)
  end
  buffers.reload({})
  return vim.tbl_map(function(buffer)
    return { uri = vim.uri_from_bufnr(buffer), buffer = buffer, pulls = {} }
  end, vim.tbl_filter(buffers.is_file, vim.api.nvim_list_bufs()))
end

---@param file cowrite.File
---@return boolean
local function awaits_answer(file)
  return vim.iter(pairs(file.pulls)):any(function(_, request)
    return request.items == nil
  end)
end

---Must run in a coroutine, as Neovim runs the handler of a server's request.
---@param params { uris?: string[], waitMs: integer }
---@return { files: { uri: string, state: cowrite.State, diagnostics: lsp.Diagnostic[] }[] }
function M.report(params)
  local uris = params.uris ~= vim.NIL and params.uris or nil
  local deadline = vim.uv.now() + params.waitMs
  local files = files_of(uris)
  -- Servers attach to a buffer that was just loaded on a later turn of the event loop.
  pause()
  local states = vim.tbl_map(advance, files)
  local function is_behind()
    if uris then
      return vim.list_contains(states, "stale")
    end
    -- A server that only publishes may never speak of a file that nobody has changed.
    return vim.iter(files):any(awaits_answer)
  end
  while is_behind() and vim.uv.now() < deadline do
    pause()
    states = vim.tbl_map(advance, files)
  end

  local reports = {}
  for index, file in ipairs(files) do
    local diagnostics = collect(file)
    -- A linter's findings, or a server's for a file that is not loaded, are of unknown age.
    local state = states[index] == "unknown" and #diagnostics > 0 and "stale" or states[index]
    if uris or #diagnostics > 0 or awaits_answer(file) then
      table.insert(reports, { uri = file.uri, state = state, diagnostics = diagnostics })
    end
  end
  buffers.trim_unseen()
  return { files = reports }
end

return M
