-- Tries the set-up of docs/editors.md. Run it from the project's root: nvim --clean -l FILE

local PATIENCE_MS = 120000

---@param what string
---@param condition fun(): boolean
local function wait_for(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 50), "there was no " .. what)
  print("ok: " .. what .. "\n")
end

local page = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(load(page:match("```lua\n(.-)```")))()
vim.cmd("filetype on")
vim.o.swapfile = false
vim.cmd.edit("testdata/models/classifier.mlir")

wait_for("inlay hint", function()
  local first = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return first ~= nil and first.inlay_hint.label == ": tensor<?x26x26x8xf32>"
end)

vim.api.nvim_buf_set_lines(0, 3, 3, false, { '    "my.op"(%nothing) {note = "🙂"} : (f32) -> ()' })
wait_for("diagnostic after an edit", function()
  local first = vim.diagnostic.get(0)[1]
  return first ~= nil and first.code == "undefined-value" and first.lnum == 3
end)
vim.api.nvim_buf_set_lines(0, 3, 4, false, {})

vim.api.nvim_win_set_cursor(0, { 4, 4 })
vim.lsp.buf.code_action({
  apply = true,
  ---@param action { title: string }
  filter = function(action)
    return action.title == "Preview tf-fused-kernel-matcher"
  end,
})
wait_for("preview from a code action", function()
  return vim.bo.filetype == "diff" and vim.fn.search("^+.*tf._FusedConv2D") > 0
end)
