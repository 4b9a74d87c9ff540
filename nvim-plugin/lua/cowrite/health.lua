-- `:checkhealth cowrite`: Neovim's side. `cowrite doctor` checks keys, providers and the sandbox.

local config = require("cowrite.config")
local health = vim.health

local M = {}

local function check_binary()
  local missing = config.missing_binary()
  if missing then
    return health.error(missing)
  end
  local run = vim.system({ config.options.binary, "--version" }, { text = true }):wait(5000)
  if run.code == 0 then
    health.ok(("%s at %s"):format(vim.trim(run.stdout), vim.fn.exepath(config.options.binary)))
  else
    health.error("`cowrite --version` failed: " .. vim.trim(run.stderr), "Install Cowrite again.")
  end
end

local function check_servers()
  local clients = vim.lsp.get_clients({ name = "cowrite" })
  local files = require("cowrite.buffers").loaded()
  for _, client in ipairs(clients) do
    health.ok("The language server runs in " .. (client.root_dir or "no project"))
  end
  if #files == 0 then
    return health.info("The language server starts when you open a file.")
  elseif #clients == 0 then
    health.error("The language server is not running.", "Read " .. vim.lsp.log.get_filename())
  end

  local names = {}
  for _, buffer in ipairs(files) do
    for _, client in ipairs(require("cowrite.checkers").of(buffer)) do
      names[client.name] = true
    end
  end
  if next(names) then
    health.ok(
      "The agent gets diagnostics from " .. table.concat(vim.fn.sort(vim.tbl_keys(names)), ", ")
    )
  else
    health.info(
      "No other language server checks the open files, so the agent gets only syntax errors."
    )
  end
end

function M.check()
  health.start("Cowrite")
  if vim.fn.has("nvim-0.12") == 0 then
    return health.error("Cowrite needs Neovim 0.12 or later.")
  elseif not vim.g.loaded_cowrite then
    return health.error("The plugin is not set up.", 'Call require("cowrite").setup().')
  end
  for _, fault in ipairs(config.faults) do
    health.warn("In the options, " .. fault, "See :help cowrite-options.")
  end
  check_binary()
  check_servers()
  if pcall(require, "codecompanion") then
    health.ok("CodeCompanion is installed: :Cowrite opens the chat.")
  else
    health.warn("CodeCompanion is not installed, so there is no chat.", "See :help cowrite-chat.")
  end
  health.info("For keys, providers and the sandbox, run `cowrite doctor` in a terminal.")
end

return M
