//! Plain Neovim against `cowrite lsp`.

use cowrite_tests::World;
use cowrite_tests::editors::Neovim;

fn open_shop() -> (World, Neovim) {
    let world = World::new();
    world.write("prices.py", "def total():\n    return 1\n");
    world.write("shop.py", "from prices import total\nprint('😀', total())\n");
    let mut neovim = Neovim::start(&world);
    neovim.keys(":edit prices.py<CR>");
    neovim.wait_for_lenses("prices.py", &["1: 2 references"]);
    (world, neovim)
}

#[test]
fn a_lens_and_the_references_key_fill_the_quickfix_list() {
    let (_world, mut neovim) = open_shop();

    neovim.keys("w:lua vim.lsp.codelens.run()<CR>");
    neovim.wait_for_quickfix(&["shop.py:1:20", "shop.py:2:15"]);

    neovim.keys(":cclose<CR>grr");
    neovim.wait_for_quickfix(&["prices.py:1:5", "shop.py:1:20", "shop.py:2:15"]);
}

#[test]
fn unsaved_typing_changes_the_count_in_another_file() {
    let (_world, mut neovim) = open_shop();

    neovim.keys(":split shop.py<CR>GA; total()<Esc>");
    neovim.wait_for_lenses("prices.py", &["1: 3 references"]);

    neovim.keys(":bdelete!<CR>");
    neovim.wait_for_lenses("prices.py", &["1: 2 references"]);
}
