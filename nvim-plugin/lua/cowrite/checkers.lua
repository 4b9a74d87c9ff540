-- Knows which of the user's language servers check a buffer, and which text each last reported on.
-- Neovim keeps diagnostics but not their age, so this listens in on the servers that push them.

local buffers = require("cowrite.buffers")

local M = {}

local PUBLISH = "textDocument/publishDiagnostics"
---A server that has published nothing for this long, such as a completion engine, is no checker.
local SILENCE_MS = 30000
---Servers often publish syntax errors first and type errors just after.
local SETTLE_MS = 100

---@class cowrite.Publisher
---@field since integer When it was first seen.
---@field has_published boolean
---@field sent table<string, integer> By URI, the last version that it was sent.
---@field reports table<integer, { text: string, at: integer }> By buffer.

---@type table<integer, cowrite.Publisher>
local publishers = {}

---Stands for a buffer's text. `changedtick` would not do: saving advances it too.
---@param buffer integer
---@return string
function M.fingerprint(buffer)
  local tick, known = vim.b[buffer].changedtick, vim.b[buffer].cowrite_fingerprint
  if not known or known.tick ~= tick then
    local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
    known = { tick = tick, hash = vim.fn.sha256(text) }
    vim.b[buffer].cowrite_fingerprint = known
  end
  return known.hash
end

---@param client vim.lsp.Client
local function listen_to(client)
  if publishers[client.id] or client.name == "cowrite" then
    return
  end
  local has_published = #vim.diagnostic.get(nil, { namespace = M.namespace(client) }) > 0
  local publisher = { since = vim.uv.now(), has_published = has_published, sent = {}, reports = {} }
  publishers[client.id] = publisher
  local own_handler = client.handlers[PUBLISH]
  ---@param params lsp.PublishDiagnosticsParams
  local function handler(err, params, context)
    publisher.has_published = true
    local buffer = buffers.find(params.uri)
    -- Neovim holds changes back for a moment. A report with no version can't be about those.
    local version = buffer
      and (tonumber(params.version) or publisher.sent[vim.uri_from_bufnr(buffer)])
    if buffer and (not version or version == vim.lsp.util.buf_versions[buffer]) then
      publisher.reports[buffer] = { text = M.fingerprint(buffer), at = vim.uv.now() }
    end
    return (own_handler or vim.lsp.handlers[PUBLISH])(err, params, context)
  end
  -- The table may be shared with other clients of the same configuration.
  client.handlers = vim.tbl_extend("force", client.handlers, { [PUBLISH] = handler })
end

---Where Neovim keeps what `client` publishes.
---@param client vim.lsp.Client
---@return integer
function M.namespace(client)
  return vim.lsp.diagnostic.get_namespace(client.id, false)
end

---Whether `client` gives diagnostics when asked.
---@param client vim.lsp.Client
---@param buffer integer
---@return boolean
function M.answers(client, buffer)
  return client.initialized == true and client:supports_method("textDocument/diagnostic", buffer)
end

---Whether `client` has published on the buffer's present text.
---@param client vim.lsp.Client
---@param buffer integer
---@return boolean
function M.has_reported(client, buffer)
  local report = vim.tbl_get(publishers, client.id, "reports", buffer)
  return report ~= nil
    and report.text == M.fingerprint(buffer)
    and vim.uv.now() - report.at >= SETTLE_MS
end

---The servers that check `buffer`, or are starting and may.
---@param buffer integer
---@return vim.lsp.Client[]
function M.of(buffer)
  return vim.tbl_filter(function(client)
    local publisher = publishers[client.id]
    local is_silent = publisher
      and not publisher.has_published
      and vim.uv.now() - publisher.since > SILENCE_MS
    return client.name ~= "cowrite" and (M.answers(client, buffer) or not is_silent)
  end, vim.lsp.get_clients({ bufnr = buffer, _uninitialized = true }))
end

---@param group integer
function M.setup(group)
  vim.tbl_map(listen_to, vim.lsp.get_clients())
  vim.api.nvim_create_autocmd("LspAttach", {
    group = group,
    callback = function(event)
      listen_to(assert(vim.lsp.get_client_by_id(event.data.client_id)))
    end,
  })
  vim.api.nvim_create_autocmd("LspNotify", {
    group = group,
    callback = function(event)
      local publisher = publishers[event.data.client_id]
      local document = vim.tbl_get(event.data, "params", "textDocument")
      if publisher and document and document.version then
        publisher.sent[document.uri] = document.version
      end
    end,
  })
end

return M
