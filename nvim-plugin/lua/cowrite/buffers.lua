-- Saves, reloads and loads buffers for the agent. Nothing here discards typing, overwrites a newer
-- file or opens a dialog.

local M = {}

local MAX_UNSEEN_BUFFERS = 20
local MAX_UNSEEN_BYTES = 1024 * 1024

---Buffers that were loaded only to be checked, oldest first.
---@type integer[]
local unseen = {}

---@param buffer integer
---@return boolean
function M.is_file(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]+://")
end

---@return integer[]
function M.loaded()
  return vim.tbl_filter(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and M.is_file(buffer)
  end, vim.api.nvim_list_bufs())
end

---The loaded buffer of a file, however its path is spelled.
---@param uri string
---@return integer?
function M.find(uri)
  local path = vim.fn.resolve(vim.uri_to_fname(uri))
  return vim.iter(M.loaded()):find(function(buffer)
    return vim.fn.resolve(vim.api.nvim_buf_get_name(buffer)) == path
  end)
end

---Changes whenever the buffer's file does. Empty if there is no file.
---@param buffer integer
---@return string
local function disk_stamp(buffer)
  local stat = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  return stat and ("%d.%d %d"):format(stat.mtime.sec, stat.mtime.nsec, stat.size) or ""
end

---@param buffer integer
local function remember_disk(buffer)
  vim.b[buffer].cowrite_disk = disk_stamp(buffer)
end

---@param buffer integer
local function reload(buffer)
  if vim.bo[buffer].modified or disk_stamp(buffer) == "" then
    return
  end
  vim.api.nvim_buf_call(buffer, function()
    -- Without 'autoread', and for a file that is new since the buffer was opened, Neovim would ask.
    if vim.b.cowrite_disk == "" or not vim.o.autoread then
      if vim.b.cowrite_disk ~= disk_stamp(buffer) then
        vim.cmd("silent! edit")
      end
    else
      vim.cmd("silent! checktime " .. buffer)
    end
  end)
end

---@param uris string[] Empty for every buffer.
function M.reload(uris)
  for _, buffer in pairs(#uris == 0 and M.loaded() or vim.tbl_map(M.find, uris)) do
    reload(buffer)
  end
end

---@param uris string[]
---@return string[] saved
function M.save(uris)
  return vim.tbl_filter(function(uri)
    local buffer = M.find(uri)
    if
      not buffer
      or vim.bo[buffer].readonly
      or vim.b[buffer].cowrite_disk ~= disk_stamp(buffer)
    then
      return false
    end
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent! update ++p")
    end)
    return not vim.bo[buffer].modified
  end, uris)
end

---Drops the oldest unseen buffers, except those that the user has opened since.
function M.trim_unseen()
  while #unseen > MAX_UNSEEN_BUFFERS do
    local buffer = table.remove(unseen, 1)
    local info = vim.fn.getbufinfo(buffer)[1]
    if info and info.listed == 0 and info.changed == 0 and #info.windows == 0 then
      vim.api.nvim_buf_delete(buffer, { unload = true })
    end
  end
end

---A buffer with the file's present text. One that is not open is loaded, unlisted, so that the
---user's language servers attach to it.
---@param uri string
---@return integer?
function M.open(uri)
  local buffer = M.find(uri)
  if buffer then
    reload(buffer)
    return buffer
  end
  local stat = vim.uv.fs_stat(vim.uri_to_fname(uri))
  if not stat or stat.type ~= "file" or stat.size > MAX_UNSEEN_BYTES then
    return nil
  end
  buffer = vim.uri_to_bufnr(uri)
  -- A swap file's warning, or an error in the user's autocommands, still leaves the text loaded.
  vim.cmd(("silent! call bufload(%d)"):format(buffer))
  table.insert(unseen, buffer)
  return buffer
end

---@param group integer
function M.setup(group)
  vim.tbl_map(remember_disk, M.loaded())
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost" }, {
    group = group,
    callback = function(event)
      -- `:write other` says nothing about the buffer's own file.
      if event.match == vim.api.nvim_buf_get_name(event.buf) or event.event ~= "BufWritePost" then
        remember_disk(event.buf)
      end
    end,
  })
end

return M
