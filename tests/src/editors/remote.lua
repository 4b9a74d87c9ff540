-- Lets a test control this Neovim. Each line on stdin is a Lua chunk as a JSON string, and is
-- answered by a line on stdout: `{"ok": boolean, "value": result or error}`.

---@type integer
local channel
local unfinished_line = ""

---@param line string
local function answer(line)
  local ok, value = xpcall(function()
    return assert(loadstring(vim.json.decode(line)))()
  end, debug.traceback)
  vim.fn.chansend(channel, vim.json.encode({ ok = ok, value = value }) .. "\n")
end

---@param _ integer
---@param pieces string[] Each piece but the last ends a line. A lone empty one ends the input.
local function on_stdin(_, pieces)
  if #pieces == 1 and pieces[1] == "" then
    vim.cmd("qall!")
  end
  pieces[1] = unfinished_line .. pieces[1]
  unfinished_line = table.remove(pieces)
  for _, line in ipairs(pieces) do
    vim.schedule(function()
      answer(line)
    end)
  end
end

channel = vim.fn.stdioopen({ on_stdin = on_stdin })
