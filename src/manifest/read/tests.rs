use super::*;

#[test]
fn passing_the_alias_limit_with_a_documents_last_value_is_a_fault() {
    let document = format!(
        "---\nkind: K\napiVersion: v1\nmetadata: {{name: n}}\na: [&x {}, *x, *x]\n",
        "x".repeat(1 << 20)
    );
    // The limit is 56 MiB, which the last value of the last document but one passes.
    let errors = read(&document.repeat(20)).errors;
    assert!(
        errors
            .iter()
            .any(|error| error.message.contains("aliases expand"))
    );
}

fn read(text: &str) -> Input {
    let mut input = Input::default();
    input.add_text("f", text);
    input
}

fn found(input: &Input) -> Vec<(&str, usize)> {
    input
        .manifests
        .iter()
        .map(|manifest| (manifest.body.name(), manifest.origin.line))
        .collect()
}

#[test]
fn objects_and_faults_know_their_lines() {
    let input = read(
        "# note\n---\napiVersion: v1\nkind: A\nmetadata: {name: a}\n--- # next\nkind: [\n---\n\nkind: B\n...\n\
             ---\napiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: b}\n- metadata: {name: c}\n",
    );
    assert_eq!(found(&input), [("a", 3), ("b", 16), ("c", 17)]);
    assert_eq!(input.manifests[1].body.kind(), "ConfigMap");
    let lines: Vec<_> = input
        .errors
        .iter()
        .map(|error| error.origin.as_ref().unwrap().line)
        .collect();
    assert_eq!(lines, [7, 10, 10], "{:?}", input.errors);
}

#[test]
fn files_that_are_parsed_together_keep_their_order_and_their_own_limits() {
    let object = |name: &str, rest: &str| {
        format!("---\napiVersion: v1\nkind: A\nmetadata: {{name: {name}}}\n{rest}\n")
    };
    let bomb = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 18), "*a,".repeat(99));
    let mut reader = Reader::default();
    reader.add("1", Ok(object("a", "") + &object("b", "bad: [")));
    reader.add("2", Ok(object("c", &bomb) + &object("unread", "")));
    reader.add("3", Ok(object("d", "x: [&x y, *x]")));
    reader.add("4", Err("it is gone".into()));
    reader.add("5", Ok(object("e", "bad: [") + &object("f", "")));
    let input = reader.finish();
    assert_eq!(found(&input), [("a", 2), ("d", 2), ("f", 7)]);
    let places: Vec<&str> = input
        .errors
        .iter()
        .map(|error| match &error.origin {
            Some(origin) => &*origin.file,
            None => &error.message,
        })
        .collect();
    let bomb = format!("2: {}", yaml::alias_limit());
    assert_eq!(places, ["1", &bomb, "4: it is gone", "5"]);
}

#[test]
fn the_limit_on_values_adds_up_over_files() {
    let mut reader = Reader::default();
    reader.input.budget = InputBudget(Arc::new(Budget::new(15, 1000)));
    for name in ["a", "b"] {
        let object = format!("{{apiVersion: v1, kind: A, metadata: {{name: {name}}}}}");
        reader.add(name, Ok(object));
    }
    let input = reader.finish();
    assert!(input.manifests.is_empty());
    assert!(
        input.errors[0]
            .message
            .contains("the limit of 6000000 values")
    );
}

fn secret(metadata: &str, value: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Secret\nmetadata: {{{metadata}}}\nstringData: {{k: {value}}}\n"
    )
}

#[test]
fn every_secret_that_was_read_is_masked() {
    let local = "name: b, annotations: {config.kubernetes.io/local-config: 'true'}";
    let mut reader = Reader::default();
    reader.add("1", Ok(secret("name: a", "read-whole")));
    reader.add("2", Ok(secret(local, "read-aside")));
    reader.add("3", Ok(secret("", "read-nameless")));
    reader.finish();
    read(&secret("name: a", "read-as-text"));
    for value in ["read-whole", "read-aside", "read-nameless", "read-as-text"] {
        assert_eq!(sensitive::redact(value), sensitive::MASK);
    }
}

#[test]
fn a_syntax_fault_does_not_repeat_an_earlier_secret() {
    // The parser's own words stand in for a quotation.
    let text = secret("name: a", "handle wasn't") + "---\na: !unknown!tag b\n";
    assert_eq!(
        read(&text).errors[0].message,
        "bad syntax: the *** declared"
    );
}

#[test]
fn a_syntax_fault_names_the_line_of_the_file_that_has_a_no_break_space() {
    let errors = read("# one\n---\nkind: Secret\nmetadata:\n  a: b\n\u{a0} name\n").errors;
    let hint = "(line 6 has a no-break space; replace it with an ordinary one)";
    assert!(errors[0].message.ends_with(hint), "{errors:?}");
}

#[test]
fn no_time_is_spent_on_the_secrets_of_an_input_that_is_too_large() {
    let mut reader = Reader::default();
    reader.add("1", Ok(secret("name: a", "never-needed")));
    reader.add("2", Ok("---\n".repeat(MOST_DOCUMENTS + 1)));
    assert!(reader.finish().manifests.is_empty());
    assert_eq!(sensitive::redact("never-needed"), "never-needed");
}

#[test]
fn a_comment_ends_at_a_lone_carriage_return() {
    assert_eq!(
        found(&read(
            "# note\rapiVersion: v1\rkind: A\rmetadata: {name: a}\r---\r"
        )),
        [("a", 2)]
    );
}

#[test]
fn reads_concatenated_json() {
    let object = |name| {
        format!(
            "{{\"apiVersion\": \"v1\",\n\t\"kind\": \"A\", \"metadata\": {{\"name\": \"{name}\"}}}}"
        )
    };
    assert_eq!(
        found(&read(&format!("{}\n\n{}", object("a"), object("b")))),
        [("a", 1), ("b", 4)]
    );
}

#[test]
fn local_config_is_set_aside_unless_false() {
    let object = |value| {
        format!(
            "apiVersion: v1\nkind: A\nmetadata:\n  name: a\n  annotations: {{config.kubernetes.io/local-config: {value}}}"
        )
    };
    assert_eq!(read(&object("'true'")).local.len(), 1);
    assert_eq!(read(&object("'false'")).manifests.len(), 1);
}
