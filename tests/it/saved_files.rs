//! Files as people save them: every byte outside an edit stays identical, in every editor.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use fastrand::Rng;

use crate::files::{assert_has, call, edit, write};

/// UTF-8 without and with a byte order mark, UTF-16 in both orders, and Windows-1252.
const ENCODINGS: [fn(&str) -> Vec<u8>; 5] = [
    |text| text.into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    |text| text.chars().map(|c| u8::try_from(c).expect("Latin-1")).collect(),
];
const LINE_ENDS: [&[&str]; 5] =
    [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"], &["\n", "\r\n", "\r"]];

#[test]
fn only_the_edited_bytes_change_whatever_the_encoding_and_line_ends() {
    let mut random = Rng::with_seed(1);
    for profile in Profile::ALL {
        let world = World::new();
        let editor = world.editor(profile);
        editor.allow_everything();
        for (kind, encode) in ENCODINGS.into_iter().enumerate() {
            let session = editor.new_session();
            for (style, ends) in LINE_ENDS.into_iter().enumerate() {
                let mut lines = ["un café noir", "\ttabbed ", "  spaced", "the OLD word", "}"];
                random.shuffle(&mut lines);
                let mut text = String::new();
                for (number, line) in (1..).zip(lines) {
                    text += line;
                    if number < lines.len() || random.bool() {
                        text += ends[random.usize(..ends.len())];
                    }
                }
                let name = format!("my files/résumé 文 {kind} {style}.txt");
                let case = format!("{profile:?}, {name}, {text:?}");
                world.write(&name, encode(&text));

                let quote = lines.join("\n");
                call(&world, &session, edit(&name, &quote, &quote.replace("OLD", "NEW")));
                assert_eq!(world.read_bytes(&name), encode(&text.replace("OLD", "NEW")), "{case}");

                let final_newline = if text.ends_with(['\r', '\n']) { "\n" } else { "" };
                call(&world, &session, write(&name, &(quote + final_newline)));
                assert_eq!(world.read_bytes(&name), encode(&text), "{case}");
            }
        }
    }
}

#[test]
fn a_file_that_cannot_take_a_change_says_why_before_asking() {
    let world = World::new().with_files([("binary", "a\0b"), ("locked", "a")]);
    world.write("latin", b"un caf\xe9 noir\n");
    std::fs::File::create(world.path("huge")).unwrap().set_len(1 << 30).unwrap();
    let mut permissions = world.path("locked").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(world.path("locked"), permissions).unwrap();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for (name, why) in [
        ("binary", "is a binary file"),
        ("huge", "is too large"),
        ("locked", "is read-only"),
        ("latin", "windows-1252, which cannot hold '☕'"),
    ] {
        assert_has(&call(&world, &session, edit(name, "a", "☕")), why);
        assert_has(&call(&world, &session, write(name, "☕")), why);
    }
}

#[cfg(unix)]
#[test]
fn a_script_behind_a_symbolic_link_stays_executable_in_every_editor() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    for profile in Profile::ALL {
        let world = World::new().with_files([("run", "X\n")]);
        std::fs::set_permissions(world.path("run"), PermissionsExt::from_mode(0o750)).unwrap();
        symlink("run", world.path("link")).unwrap();
        let editor = world.editor(profile);
        editor.allow_everything();
        call(&world, &editor.new_session(), write("link", "Y\n"));
        assert_eq!(world.read("run"), "Y\n", "{profile:?}");
        assert_eq!(world.path("run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
        assert!(world.path("link").is_symlink());
    }
}

#[test]
fn a_disk_write_leaves_other_hard_links_with_the_old_text() {
    let world = World::new().with_files([("store", "X\n")]);
    std::fs::hard_link(world.path("store"), world.path("a")).unwrap();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    call(&world, &editor.new_session(), edit("a", "X", "Y"));
    assert_eq!((world.read("a"), world.read("store")), ("Y\n".into(), "X\n".into()));
}
