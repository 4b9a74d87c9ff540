//! Typing beside the agent.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;

#[test]
#[cfg(target_os = "linux")]
fn a_separate_editor_is_the_parent_of_both_its_processes() {
    let parent = |pid: u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse::<u32>().ok())
    };
    let world = World::new();
    let (shared, own) = (world.linked_editor(Profile::Zed), world.separate_editor(Profile::Zed));
    own.type_after("new.txt", "", "typed");
    own.restart_lsp();

    assert_eq!([shared.pid(), shared.lsp_pid()].map(parent), [Some(std::process::id()); 2]);
    assert_eq!(parent(own.pid()), parent(own.lsp_pid()));
    assert_ne!(parent(own.pid()), parent(shared.pid()));
    assert!(own.quit().success());
}
