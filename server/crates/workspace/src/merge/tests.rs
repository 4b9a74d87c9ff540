use fastrand::Rng;

use super::*;

#[test]
fn changes_to_different_lines_are_both_kept() {
    for (base, proposed, current, expected) in [
        ("a\nb\nc", "A\nb\nc", "a\nb!\nc", "A\nb!\nc"),
        ("a\nb\nc", "a\nc", "a!\nb\nc!", "a!\nc!"),
        ("a\nb\n", "a\nx\nb\n", "a!\nb!\n", "a!\nx\nb!\n"),
        ("a\nb\n", "a\nx\nb\n", "a\n!\nb\n", "a\n!\nx\nb\n"),
        ("x\nx\nx\n", "x\nX\nx\n", "x!\nx\nx!\n", "x!\nX\nx!\n"),
        // The end of the file.
        ("a\nb", "a\nB", "a\nb\n!", "a\nB\n!"),
        ("a\nb", "a\nb\nc", "a\nb!", "a\nb!\nc"),
        ("a\n", "a\nb\n", "a\n!", "a\nb\n!"),
        // Line ends.
        ("a\nb\nc", "A\nx\nb\nc", "a\r\nb\r\nc!", "A\r\nx\r\nb\r\nc!"),
        ("a\r\nb\nc\r", "a\r\nB\nc\r", "a!\r\nb\nc\r", "a!\r\nB\nc\r"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\r\nb\nc!\r\n", "a\r\nB\nc!\r\n"),
        // What both did happens once.
        ("a\nb\nc", "a\nx\nb\nc", "a\nx\nb\nc!", "a\nx\nb\nc!"),
    ] {
        assert_eq!(merge(base, proposed, current).as_deref(), Ok(expected), "{current:?}");
    }
}

#[test]
fn the_same_lines_conflict_and_so_does_what_might_be_doubled() {
    assert_eq!(merge("a\nb\nc", "A\nb\nc", "a!\nb\nc"), Err("1\ta!\n2\tb\n3\tc\n".into()));
    for (base, proposed, current) in [
        ("a\nb\n", "a\n", "a\nb!\n"),
        // As many lines as before, but not the same ones in the same places.
        ("one\ntwo\nsix\n", "one\nnew\ntwo\nsix\n", "mine\none!\ntwo!\n"),
        ("a\nb\n", "a\nx\nb\n", "a\nx\nb!\n"),
        ("a\nx\nx\nb\nc", "a\nx\nx\nx\nb\nc", "a!\nx\nx\nx\nb\nc"),
        ("a\nx\nx\nb\nc", "a\nx\nb\nc", "a\nx\nb\nc!"),
    ] {
        assert!(merge(base, proposed, current).is_err(), "{current:?}");
    }
}

#[test]
fn work_on_separate_lines_merges_exactly_and_can_be_undone() {
    for seed in 0..5_000 {
        let mut random = Rng::with_seed(seed);
        let [mut base, mut proposed, mut current, mut both] = [const { String::new() }; 4];
        let count = random.usize(1..9);
        for number in 0..count {
            let is_open = number + 1 == count && random.bool();
            let end = if is_open { "" } else { ["\n", "\r\n", "\r"][random.usize(..3)] };
            let line = |mark| format!("{number}{mark}{end}");
            let (edited, typed) = [("", ""), ("A", ""), ("", "!")][random.usize(..3)];
            base += &line("");
            proposed += &line(edited);
            current += &line(typed);
            both += &line(edited.max(typed));
        }
        assert_eq!(merge(&base, &proposed, &current).as_ref(), Ok(&both), "seed {seed}");
        assert_eq!(merge(&proposed, &base, &both), Ok(current), "seed {seed}");
    }
}

/// Inserts lines and marks, in characters that only this side uses.
fn add_to(text: &str, marks: [char; 3], random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for mark in &marks[..random.usize(1..=3)] {
        let addition = [format!("{mark}"), format!("{mark}\n"), format!("\n{mark}")];
        text.insert_str(random.usize(..=text.len()), &addition[random.usize(..3)]);
    }
    text
}

#[test]
fn no_character_is_lost_or_doubled_among_repeated_lines() {
    let sorted = |texts: [&str; 2]| {
        let mut characters: Vec<char> = texts.concat().chars().collect();
        characters.sort_unstable();
        characters
    };
    let mut merges = 0;
    for seed in 0..20_000 {
        let mut random = Rng::with_seed(seed);
        let lines = (0..random.usize(1..12)).map(|_| ["x", "x", "}", ""][random.usize(..4)]);
        let base = lines.collect::<Vec<_>>().join("\n");
        let proposed = add_to(&base, ['A', 'B', 'C'], &mut random);
        let current = add_to(&base, ['1', '2', '3'], &mut random);
        if let Ok(merged) = merge(&base, &proposed, &current) {
            merges += 1;
            let texts = [&base, &proposed, &current, &merged];
            assert_eq!(sorted([&merged, &base]), sorted([&proposed, &current]), "{texts:?}");
        }
    }
    assert!(merges > 10_000, "only {merges} merged");
}

#[test]
fn large_files_merge_or_conflict_whatever_their_lines() {
    let same = "x\n".repeat(50_000);
    let text = |first, last| format!("{first}\n{same}middle\n{same}{last}\n");
    assert!(merge(&text("a", "b"), &text("A", "b"), &text("a", "b!")) == Ok(text("A", "b!")));

    let mut random = Rng::with_seed(1);
    let mut noise = || (0..50_000).map(|_| format!("{}\n", random.u8(..50))).collect::<String>();
    assert!(merge(&noise(), &noise(), &noise()).is_err());
}

#[test]
fn a_line_between_an_insertion_and_a_removal_keeps_its_place() {
    let merged = merge("a\nb\nc\nd\n", "a\nb\nedit\nc\nd\n", "a\ntyped\nb\nd\n");
    assert_eq!(merged.unwrap(), "a\ntyped\nb\nedit\nd\n");
}
